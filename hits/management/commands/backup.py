from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from hits.management.base import ActionvecCommand


class Command(ActionvecCommand):
    help = "Copy every study, account and file into one zip file. Raters can carry on."
    migrates = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "path", type=Path, metavar="FILE", help="A new file, or a folder for a dated one."
        )

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        from hits.workflows.operations.backups import back_up

        with self.progress() as progress:
            path, manifest = back_up(path, progress)
        self.result(
            {"path": str(path), "rows": manifest.rows, "files": manifest.files},
            f"Wrote {manifest.rows:,} rows and {manifest.files:,} files to {path}.",
        )
        self.say("It holds raters' IDs and the secret key, so keep it private.")
