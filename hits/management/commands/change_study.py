from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand
from hits.management.rules import add_rule_flags, chosen_rules
from hits.workflows.studies.access import Actor
from hits.workflows.studies.setup import change_study


class Command(StudyCommand):
    help = "Change a study's wording or rules."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_rule_flags(parser)

    def run(self, actor: Actor, **options: Any) -> None:
        rules = chosen_rules(options)
        change_study(actor, **rules)
        self.result({"changed": list(rules)}, f"Changed {', '.join(rules) or 'nothing'}.")
