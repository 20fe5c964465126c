from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand
from hits.management.classifying import accuracy_table
from hits.management.flags import add_flags, read_flags
from hits.workflows.results import experiments
from hits.workflows.results.experiments import BenchmarkOptions
from hits.workflows.studies.access import Actor


class Command(StudyCommand):
    help = "Classify a study's clips, and report accuracy or mAP on held-out ones."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_flags(parser, BenchmarkOptions)
        parser.add_argument(
            "-o", "--output", type=Path, dest="report", metavar="DIR", help="Write a full report."
        )

    def run(self, actor: Actor, **options: Any) -> None:
        chosen = read_flags(BenchmarkOptions, options)
        with self.progress() as progress:
            summary = experiments.benchmark(actor.study, chosen, options["report"], progress)
        if left_out := sum(summary["settings"]["left_out"].values()):
            self.say(f"Left out {left_out:,} clips that have no class or too few ratings.")
        if options["report"]:
            self.say(f"The report is {options['report'] / 'report.html'}")
        self.result(summary, accuracy_table(summary))
