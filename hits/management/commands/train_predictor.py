from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand, columns
from hits.management.classifying import FALLBACK, add_encoder, falls_back
from hits.models import Study
from hits.workflows.results import prediction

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
        add_encoder(parser)

    def run(self, study: Study, **options: Any) -> None:
        with self.progress() as progress:
            quality = prediction.train_predictor(
                study, options["output"], encoder=options["encoder"], progress=progress
            )
        if falls_back(options["encoder"]):
            self.say(FALLBACK)
        rows = [
            (row["action"], *("" if row[key] is None else f"{row[key]:.3f}" for key in HEADINGS))
            for row in [*quality["actions"], {"action": "Mean", **quality["mean"]}]
        ]
        table = columns([("Action", *HEADINGS.values()), *rows])
        self.result(
            quality, f"Pearson's r on held-out folds of {quality['clips']:,} clips\n{table}"
        )
