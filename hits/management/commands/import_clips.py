from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand
from hits.management.flags import add_flags, read_flags
from hits.workflows.studies.access import Actor
from hits.workflows.studies.importing import ClipFiles, import_clips


class Command(StudyCommand):
    help = "Add audio files, their metadata, or both."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("audio", nargs="?", type=Path, metavar="DIR")
        add_flags(parser, ClipFiles, but=["audio"])

    def run(self, actor: Actor, **options: Any) -> None:
        with self.progress() as progress:
            done = import_clips(actor, read_flags(ClipFiles, options), progress)
        if done["unlisted"]:
            self.say(f"Left out {done['unlisted']:,} audio files that the metadata does not list.")
        text = "Clips: {added:,} added, {updated:,} updated, {unchanged:,} unchanged."
        self.result(done, text.format_map(done))
