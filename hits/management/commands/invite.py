from typing import Any

from django.core.management import CommandParser

from hits.management.base import ActionvecCommand
from hits.workflows.studies import accounts


class Command(ActionvecCommand):
    help = "Print a one-time link that makes an account or resets a password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--reset", metavar="NAME", help="The account that needs a password.")
        parser.add_argument(
            "--administrator", action="store_true", help="The first account always is one."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        user = accounts.find_user(options["reset"]) if options["reset"] else None
        url = accounts.invite_first() or accounts.invite(
            resets=user, administrator=options["administrator"]
        )
        self.say(f"This link works once, within {accounts.LINK_LIFE.days} days.")
        self.result({"url": url}, url)
