from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.tables.ratings import RATING_ROLES
from hits.management.flags import read_flags
from hits.management.importing import ImportCommand
from hits.workflows.studies.access import Actor
from hits.workflows.studies.importing import RatingsFile, import_ratings


class Command(ImportCommand):
    help = "Add ratings that were collected elsewhere."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path, metavar="FILE", help="A table of ratings.")
        self.add_options(parser, RatingsFile, "file", [*RATING_ROLES, "or an action"])

    def run(self, actor: Actor, **options: Any) -> None:
        with self.progress() as progress:
            done = import_ratings(actor, read_flags(RatingsFile, options), progress)
        self.report("Ratings", actor, done)
