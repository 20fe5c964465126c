from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from hits.management.base import ActionvecCommand


class Command(ActionvecCommand):
    help = "Fill an empty installation from a backup, on SQLite or PostgreSQL."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, metavar="FILE")

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        from hits.workflows.operations.backups import restore

        with self.progress() as progress:
            manifest, paused = restore(path, progress)
        self.result(
            {"made_at": manifest.made_at, "rows": manifest.rows, "files": manifest.files},
            f"Restored {manifest.rows:,} rows and {manifest.files:,} files, "
            f"as they were at {manifest.made_at[:16].replace('T', ' ')} UTC.",
        )
        for launch in paused:
            self.say(
                f"The {launch} is paused, in case it has spent more since. Compare "
                f"`payments {launch.study}` with the platform, then `resume {launch.study}`."
            )
