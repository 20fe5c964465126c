from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand, add_yes
from hits.workflows.operations import mending
from hits.workflows.studies import removal, setup
from hits.workflows.studies.access import Actor


class Command(StudyCommand):
    help = "Give a clip another sound, and delete the ratings of the old one."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("audio", type=Path, metavar="FILE")
        add_yes(parser)

    def run(self, actor: Actor, **options: Any) -> None:
        asked = mending.Replacement(clip=options["name"], audio=options["audio"])
        loss = removal.at_stake(setup.find_clips(actor.study, (asked.clip,)))
        lost = f"The old sound will go, with its ratings: {loss['ratings']:,}."
        self.confirm(" ".join([lost, *mending.consequences(loss), "Go on?"]), options["yes"])
        self.result(mending.replace_clip(actor, asked), f"{asked.clip} has its new sound.")
