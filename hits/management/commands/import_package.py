from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.wording import counted
from hits.management.base import StudyCommand
from hits.workflows.studies.access import Actor
from hits.workflows.studies.importing.packages import PackageFile, import_package


class Command(StudyCommand):
    help = "Fill a new study with a package's task, clips, raters and ratings."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("package", type=Path, metavar="PATH", help="A folder or a zip file.")

    def run(self, actor: Actor, **options: Any) -> None:
        with self.progress() as progress:
            done = import_package(actor, PackageFile(package=options["package"]), progress)
        rater = "simulated rater" if done["simulated"] else "rater"
        self.result(
            done,
            f"Imported {counted(done['clips'], 'clip')}, {done['audio']:,} with audio, and "
            f"{counted(done['ratings'], 'rating')} by {counted(done['raters'], rater)}.",
        )
