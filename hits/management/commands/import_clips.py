from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand
from hits.models import Study
from hits.workflows.studies.importing import import_clips


class Command(StudyCommand):
    help = "Add audio files, their metadata, or both."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("folder", nargs="?", type=Path, metavar="DIR")
        parser.add_argument(
            "--metadata",
            type=Path,
            metavar="CSV",
            help="The clips to import: filename, and optionally fold, target and category.",
        )
        parser.add_argument(
            "--skip-missing", action="store_true", help="Skip listed clips that DIR lacks."
        )

    def run(self, study: Study, **options: Any) -> None:
        with self.progress() as progress:
            done = import_clips(
                study,
                options["folder"],
                options["metadata"],
                skip_missing=options["skip_missing"],
                progress=progress,
            )
        if done.unlisted:
            self.say(f"Left out {done.unlisted:,} audio files that the metadata does not list.")
        self.result(
            done._asdict(),
            f"Clips: {done.added:,} added, {done.updated:,} updated, {done.unchanged:,} unchanged.",
        )
