"""The installation's own settings."""

from django.http import HttpResponse

from hits.web.console.base import WRITE, Request, account_view, back, chosen
from hits.workflows.operations.address import Address, set_address


@account_view(*WRITE)
def address(request: Request) -> HttpResponse:
    url = set_address(request.user, chosen(Address, request.POST))
    return back(request, f"Links now lead to {url}. Try it as a rater would, below.")
