from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand
from hits.management.rules import add_rule_flags, chosen_rules
from hits.workflows.studies.access import Actor
from hits.workflows.studies.copying import copy_study


class Command(StudyCommand):
    help = "Copy a study's rules, team, clips and lab ratings, with a revised list of actions."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("new", metavar="NEW", help="The copy's name.")
        add_rule_flags(parser, ["actions"])

    def run(self, actor: Actor, **options: Any) -> None:
        copied = copy_study(actor, options["new"], **chosen_rules(options))
        self.result(copied._asdict() | {"study": copied.study.name}, str(copied))
