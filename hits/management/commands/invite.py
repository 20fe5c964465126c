from typing import Any

from django.core.management import CommandParser

from hits.management.base import ActionvecCommand, columns
from hits.workflows.studies import accounts


class Command(ActionvecCommand):
    help = "Print a one-time link that makes an account or resets a password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--reset", metavar="NAME", help="The account that needs a password.")
        parser.add_argument(
            "--administrator", action="store_true", help="The first account always is one."
        )
        parser.add_argument("--list", action="store_true", help="List the unused links instead.")
        parser.add_argument("--withdraw", type=int, metavar="ID", help="Void one of those.")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["withdraw"] is not None:
            accounts.withdraw(options["withdraw"])
        if options["list"] or options["withdraw"] is not None:
            links = {link.pk: link.purpose for link in accounts.site_invitations()}
            self.result({"links": links}, columns(links.items()) or "There are no unused links.")
            return
        user = accounts.find_user(options["reset"]) if options["reset"] else None
        url = accounts.invite_first() or accounts.invite(
            resets=user, administrator=options["administrator"]
        )
        self.say(f"This link works once, within {accounts.LINK_LIFE.days} days.")
        self.result({"url": url}, url)
