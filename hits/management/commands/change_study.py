from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand
from hits.management.rules import add_rule_arguments, chosen_rules
from hits.models import Study
from hits.workflows.studies.setup import update_study


class Command(StudyCommand):
    help = "Change a study's wording or rules."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_rule_arguments(parser)

    def run(self, study: Study, **options: Any) -> None:
        rules = chosen_rules(options)
        update_study(study, **rules)
        self.result({"changed": list(rules)}, f"Changed {', '.join(rules) or 'nothing'}.")
