from typing import Any

from django.core.management import CommandParser

from hits.management.base import ActionvecCommand
from hits.management.rules import add_rule_flags, chosen_rules
from hits.workflows.studies.setup import create_study


class Command(ActionvecCommand):
    help = "Create a study, by default with the paper's protocol."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY", help="Letters, digits, - and _.")
        add_rule_flags(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        study = create_study(None, options["study"], **chosen_rules(options)).study
        self.result(
            {"study": study.name, "actions": study.action_names},
            f"Created {study}: {len(study.actions)} actions, {study.raters_per_clip} raters.",
        )
