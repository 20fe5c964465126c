from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.tables.metadata import METADATA_ROLES
from hits.management.flags import read_flags
from hits.management.importing import ImportCommand
from hits.workflows.studies.access import Actor
from hits.workflows.studies.importing import ClipFiles, import_clips


class Command(ImportCommand):
    help = "Add audio files, their metadata, or both."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("audio", nargs="?", type=Path, metavar="DIR")
        self.add_options(parser, ClipFiles, "audio", METADATA_ROLES)

    def run(self, actor: Actor, **options: Any) -> None:
        with self.progress() as progress:
            done = import_clips(actor, read_flags(ClipFiles, options), progress)
        self.report("Clips", actor, done)
