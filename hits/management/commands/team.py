from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand, columns
from hits.models import Role
from hits.workflows.studies import teams
from hits.workflows.studies.access import Actor


class Command(StudyCommand):
    help = "List or change a study's team."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        one = parser.add_mutually_exclusive_group()
        one.add_argument("--set", nargs=2, metavar=("NAME", "ROLE"), help="Give an account a role.")
        one.add_argument("--remove", metavar="NAME", help="Take an account off the team.")
        one.add_argument("--invite", choices=Role.values, help="Print a one-time link.")
        one.add_argument("--withdraw", action="store_true", help="Void the open invitations.")

    def run(self, actor: Actor, **options: Any) -> None:
        if options["invite"]:
            url = teams.invite(actor, options["invite"])
            self.result({"url": url}, url)
            return
        if options["set"]:
            name, role = options["set"]
            teams.set_role(actor, name, teams.RoleChoice(role=role.lower()).role)
        elif options["remove"]:
            teams.set_role(actor, options["remove"], None)
        elif options["withdraw"]:
            teams.withdraw_invitations(actor)
        roles = {member.user.username: member.role for member in teams.members(actor)}
        self.result({"team": roles}, columns(roles.items()) or "It belongs to the administrators.")
