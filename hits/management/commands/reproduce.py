from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from hits.management.base import ActionvecCommand
from hits.management.classifying import accuracy_table
from hits.management.flags import add_flags, read_flags
from hits.workflows.results.experiments import Experiment


class Command(ActionvecCommand):
    help = "Reproduce the paper, from its published ratings and ESC-50."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--data",
            type=Path,
            metavar="DIR",
            help="Holds action-vectors/ and esc50/. Default: download them (600 MB).",
        )
        parser.add_argument(
            "-o", "--output", type=Path, default="report", metavar="DIR", help="Default: report."
        )
        add_flags(parser, Experiment)

    def handle(self, *args: Any, **options: Any) -> None:
        from analysis.sec.experiments import published
        from analysis.sec.report.reproduce import reproduce

        self.say(f"This uses {published.RATINGS_CREDIT} and {published.ESC50_CREDIT}.")
        chosen = read_flags(Experiment, options)
        with self.progress() as progress:
            summary = reproduce(
                data=options["data"],
                output=options["output"],
                encoder=chosen.encoder_name,
                embeddings=chosen.embeddings,
                seed=chosen.seed,
                cache=settings.FEATURE_CACHE,
                progress=progress,
            )
        if not summary["paper"]["audio"]["official"]:
            self.say("This copy of ESC-50 is not the official audio, which the paper used.")
        self.say(f"The report is {options['output'] / 'report.html'}")
        self.result(summary, accuracy_table(summary))
