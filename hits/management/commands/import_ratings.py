from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand
from hits.management.flags import add_flags, read_flags
from hits.workflows.studies.access import Actor
from hits.workflows.studies.importing import RatingsFile, import_ratings


class Command(StudyCommand):
    help = "Add ratings that were collected elsewhere."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path, metavar="FILE", help="A table of ratings.")
        add_flags(parser, RatingsFile, but=["file"])

    def run(self, actor: Actor, **options: Any) -> None:
        with self.progress() as progress:
            done = import_ratings(actor, read_flags(RatingsFile, options), progress)
        if done["other_side"]:
            side, how = ("crowd", "without") if options["lab"] else ("lab", "with")
            self.say(f"Left out {done['other_side']:,} {side} ratings. Import them {how} --lab.")
        self.result(done, "Ratings: {added:,} added, {unchanged:,} unchanged.".format_map(done))
