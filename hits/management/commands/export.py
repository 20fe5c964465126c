from typing import Any

from django.core.management import CommandParser

from analysis.errors import InputError
from hits.management.base import StudyCommand, add_output, add_unscreened
from hits.management.classifying import FALLBACK, add_encoder, falls_back
from hits.models import Study
from hits.workflows.results import exports, prediction


class Command(StudyCommand):
    help = "Write action vectors or ratings as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "table",
            choices=["vectors", "ratings", "assisted"],
            help="assisted blends a model's prediction into the human vectors.",
        )
        add_unscreened(parser)
        parser.add_argument(
            "--partial", action="store_true", help="Include clips that are short of ratings."
        )
        add_output(parser)
        add_encoder(parser)

    def run(self, study: Study, **options: Any) -> None:
        self.check_output(options["output"])
        unscreened, partial = options["unscreened"], options["partial"]
        if options["table"] == "vectors":
            table = exports.vectors(study, unscreened=unscreened, partial=partial)
        elif options["table"] == "ratings":
            table = exports.ratings(study, unscreened=unscreened)
        elif unscreened:
            raise InputError("Assisted vectors are made from accepted ratings only.")
        else:
            partial = True
            with self.progress() as progress:
                table = prediction.assisted_vectors(
                    study, encoder=options["encoder"], progress=progress
                )
            if falls_back(options["encoder"]):
                self.say(FALLBACK)
        self.write_table(table, options["output"])
        if table.left_out:
            short = f"fewer than {study.raters_per_clip} ratings; --partial includes them"
            self.say(f"Left out {table.left_out:,} clips with {'no rating' if partial else short}.")
