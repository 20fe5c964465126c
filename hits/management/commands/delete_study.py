import sys
from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from analysis.errors import InputError
from hits.management.base import StudyCommand, add_yes
from hits.workflows.operations import mending
from hits.workflows.studies import audio
from hits.workflows.studies.access import Actor


class Command(StudyCommand):
    help = "Delete a study and its rehearsals for good."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_yes(parser)

    def run(self, actor: Actor, **options: Any) -> None:
        name = actor.study.name
        if not options["yes"]:
            losses = mending.study_in_words(mending.deletion_loss(actor))
            warning = "\n  ".join([f"These would go with {name}, for good:", *losses])
            if not sys.stdin.isatty():
                raise InputError(f"Nothing was deleted. {warning}\nTo go on, add --yes.")
            self.say(f"{warning}\nType the study's name to go on.")
            name = sys.stdin.readline()
        loss = mending.delete_study(actor, name)
        transaction.on_commit(audio.free)
        self.result({"deleted": actor.study.name, **loss}, f"Deleted {actor.study}.")
