from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from hits.management.base import ActionvecCommand, add_output
from hits.workflows.results import prediction


class Command(ActionvecCommand):
    help = "Predict action vectors for audio that nobody has rated."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("model", type=Path, metavar="MODEL", help="From train_predictor.")
        parser.add_argument("audio", type=Path, metavar="DIR", help="A folder, or one file.")
        add_output(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        write = self.writer(options["output"])
        with self.progress() as progress:
            table = prediction.predict(options["model"], options["audio"], progress)
        write(table)
