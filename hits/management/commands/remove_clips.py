from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from hits.management.base import StudyCommand, add_yes
from hits.management.flags import add_flags
from hits.workflows.operations import mending
from hits.workflows.studies import audio
from hits.workflows.studies.access import Actor


class Command(StudyCommand):
    help = "Remove clips and their ratings for good."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("names", nargs="+", metavar="NAME")
        add_flags(parser, mending.ClipNames, but=["names"])
        add_yes(parser)

    def run(self, actor: Actor, **options: Any) -> None:
        names = tuple(options["names"])
        loss = mending.remove_clips(actor, mending.ClipNames(names=names, dry_run=True))
        warning = " ".join(["This removes", mending.in_words(loss), *mending.consequences(loss)])
        if options["dry_run"]:
            self.result(loss, warning)
            return
        self.confirm(f"{warning} Go on?", options["yes"])
        loss = mending.remove_clips(actor, mending.ClipNames(names=names))
        transaction.on_commit(audio.free)
        self.result(loss, f"Removed {mending.in_words(loss)}")
