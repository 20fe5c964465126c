from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand, add_unscreened
from hits.management.classifying import accuracy_table, add_experiment_arguments
from hits.models import Study
from hits.workflows.results import experiments

PASSED_ON = ("unscreened", "features", "classifiers", "encoder", "embeddings", "seed", "report")


class Command(StudyCommand):
    help = "Classify a study's clips, and report cross-validated accuracy."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_unscreened(parser)
        parser.add_argument(
            "--features",
            nargs="+",
            action="extend",
            metavar="F",
            help="av, logmel, ae or pav (predicted vectors), joined by +.",
        )
        parser.add_argument(
            "--classifier",
            nargs="+",
            action="extend",
            dest="classifiers",
            metavar="C",
            help="svm (the default), dnn or best.",
        )
        add_experiment_arguments(parser)
        parser.add_argument(
            "-o", "--output", type=Path, dest="report", metavar="DIR", help="Write a full report."
        )

    def run(self, study: Study, **options: Any) -> None:
        with self.progress() as progress:
            chosen = {name: options[name] for name in PASSED_ON}
            summary = experiments.benchmark(study, progress=progress, **chosen)
        if left_out := sum(summary["settings"]["left_out"].values()):
            self.say(f"Left out {left_out:,} clips that have no class or too few ratings.")
        if options["report"]:
            self.say(f"The report is {options['report'] / 'report.html'}")
        self.result(summary, accuracy_table(summary))
