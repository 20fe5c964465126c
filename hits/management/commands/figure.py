from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.errors import InputError
from analysis.files import replacing
from hits.management.base import StudyCommand
from hits.management.flags import add_flags, read_flags
from hits.workflows.results import figures, writers
from hits.workflows.studies.access import Actor


class Command(StudyCommand):
    help = "Draw one of the console's figures, or write its numbers."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_flags(parser, figures.FigureChoice)
        parser.add_argument(
            "-o",
            "--output",
            type=Path,
            required=True,
            metavar="FILE",
            help="Its suffix chooses SVG, PDF or CSV.",
        )

    def run(self, actor: Actor, **options: Any) -> None:
        path = options["output"]
        writers.check_destination(path)
        if (format := path.suffix.lower().lstrip(".")) not in figures.FORMATS:
            raise InputError(f"{path.name} cannot be written. End it in .svg, .pdf or .csv.")
        drawing = figures.draw(actor.study, read_flags(figures.FigureChoice, options))
        with replacing(path) as file:
            file.write(drawing.render(format))
        self.result({"path": str(path)}, f"Wrote {path}.")
