from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand
from hits.models import Study
from hits.workflows.studies.importing import import_ratings


class Command(StudyCommand):
    help = "Add ratings that were collected elsewhere."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "file",
            type=Path,
            metavar="FILE",
            help="filename, optionally rater, and a column per action; or MTurk batch results.",
        )
        parser.add_argument("--lab", action="store_true", help="These are the lab's ratings.")

    def run(self, study: Study, **options: Any) -> None:
        with self.progress() as progress:
            done = import_ratings(study, options["file"], lab=options["lab"], progress=progress)
        if done.other_side:
            side, how = ("crowd", "without") if options["lab"] else ("lab", "with")
            self.say(f"Left out {done.other_side:,} {side} ratings. Import them {how} --lab.")
        self.result(done._asdict(), f"Ratings: {done.added:,} added, {done.unchanged:,} unchanged.")
