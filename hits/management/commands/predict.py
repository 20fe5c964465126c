from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.files import AUDIO_SUFFIXES
from hits.management.base import ActionvecCommand, add_output
from hits.workflows.results import prediction


class Command(ActionvecCommand):
    help = "Predict action vectors for audio that nobody has rated."
    migrates = False  # it needs no study

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "model",
            nargs="?",
            type=Path,
            metavar="MODEL",
            help="A file from train_predictor, or small or deep. Default: the best that can run.",
        )
        parser.add_argument("audio", nargs="+", type=Path, metavar="PATH", help="Folders or files.")
        parser.add_argument(
            "--timeline", action="store_true", help="A row for each step, with its start and end."
        )
        parser.add_argument(
            "--step", type=float, metavar="SECONDS", help="The length of a step. Default: 1"
        )
        add_output(parser)

    def handle(self, *args: Any, model: Path | None, audio: list[Path], **options: Any) -> None:
        if model and (model.is_dir() or model.suffix.lower() in AUDIO_SUFFIXES):
            audio, model = [model, *audio], None
        write, step = self.writer(options["output"]), options["step"]
        timeline = options["timeline"] or step is not None
        with self.progress() as progress:
            found = prediction.predict(model, audio, progress, timeline=timeline, step=step)
        for note in found.notes:
            self.say(note)
        self.say(f"Predicted by the model {found.model}.")
        write(found.table)
