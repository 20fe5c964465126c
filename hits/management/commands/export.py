from typing import Any

from django.core.management import CommandParser

from analysis.errors import InputError
from hits.management.base import StudyCommand, add_output
from hits.management.classifying import FALLBACK, falls_back
from hits.management.flags import add_flags, read_flags
from hits.workflows.results import exports, prediction
from hits.workflows.results.experiments import EncoderChoice
from hits.workflows.results.writers import Table
from hits.workflows.studies import frames
from hits.workflows.studies.access import Actor


class Command(StudyCommand):
    help = "Write action vectors, ratings, trials, raters or the data card."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "table",
            choices=[*exports.TABLES, "assisted"],
            help="assisted blends a model's prediction into the human vectors.",
        )
        add_flags(parser, exports.Export, but=["table"])
        add_flags(parser, EncoderChoice)
        add_output(parser)

    def run(self, actor: Actor, **options: Any) -> None:
        study, write = actor.study, self.writer(options["output"])
        content: Table | str
        if options["table"] != "assisted":
            content = exports.export(study, read_flags(exports.Export, options))
        elif options["unscreened"] or options["lab"]:
            raise InputError("Assisted vectors are made from the crowd's accepted ratings only.")
        elif options["means"] or options["repeats"]:
            raise InputError("Assisted vectors come neither as means nor with repeats.")
        else:
            options["partial"], choice = True, read_flags(EncoderChoice, options)
            with self.progress() as progress:
                content = prediction.assisted_vectors(study, choice, progress)
            if falls_back(choice):
                self.say(FALLBACK)
        write(content)
        if options["table"] == "vectors" and not options["lab"] and frames.is_pilot(study):
            self.say("Only the lab has rated so far. --lab gives its own vectors.")
        elif isinstance(content, Table) and content.left_out:
            short = f"fewer than {study.raters_per_clip} ratings; --partial includes them"
            cause = "no rating" if options["partial"] or options["lab"] else short
            self.say(f"Left out {content.left_out:,} clips with {cause}.")
