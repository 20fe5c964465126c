from typing import Any

from django.core.management import CommandParser

from hits.management.base import ActionvecCommand
from hits.workflows.operations.address import Address, set_address


class Command(ActionvecCommand):
    help = "Set the public address that links lead to. It takes effect at once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("url", metavar="URL", help='Such as https://example.org; "" for none.')

    def handle(self, *args: Any, url: str, **options: Any) -> None:
        address = set_address(None, Address(url=url))
        self.result({"url": address}, f"Links now lead to {address}. `doctor` tries it.")
