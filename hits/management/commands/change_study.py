from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand
from hits.management.rules import add_rule_flags, chosen_rules
from hits.workflows.studies.access import Actor
from hits.workflows.studies.setup import change_study


class Command(StudyCommand):
    help = "Change a study's name, wording or rules."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--name", metavar="NEW", help="Rename it. Raters' links keep working.")
        add_rule_flags(parser)

    def run(self, actor: Actor, **options: Any) -> None:
        name = {} if options["name"] is None else {"name": options["name"]}
        changed = change_study(actor, **name, **chosen_rules(options))
        self.result({"changed": changed}, f"Changed {', '.join(changed) or 'nothing'}.")
