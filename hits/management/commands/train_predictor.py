from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand, columns
from hits.management.classifying import FALLBACK, falls_back
from hits.management.flags import add_flags, read_flags
from hits.workflows.results import prediction
from hits.workflows.results.experiments import EncoderChoice
from hits.workflows.studies.access import Actor

HEADINGS = {
    "r": "Model with the vector",
    "model_vs_rater": "Model with one rater",
    "people_vs_rater": "Other raters with that rater",
}


class Command(StudyCommand):
    help = "Learn to predict action vectors from a study's audio and ratings."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")
        add_flags(parser, EncoderChoice)

    def run(self, actor: Actor, **options: Any) -> None:
        choice = read_flags(EncoderChoice, options)
        with self.progress() as progress:
            quality = prediction.train_predictor(actor.study, choice, options["output"], progress)
        if falls_back(choice):
            self.say(FALLBACK)
        mean: dict[str, Any] = {"action": "Mean", **quality["mean"]}
        rows = [
            (row["action"], *("" if row[key] is None else f"{row[key]:.3f}" for key in HEADINGS))
            for row in [*quality["actions"], mean]
        ]
        table = columns([("Action", *HEADINGS.values()), *rows])
        self.result(
            quality, f"Pearson's r on held-out folds of {quality['clips']:,} clips\n{table}"
        )
