"""One sweep's calls to a platform."""

from collections.abc import Iterator
from contextlib import contextmanager

from hits.models import Bonus, Offer, Payment
from hits.platforms.interface import DeclinedError, PlatformError
from hits.workflows.recruiting.tickets import platform_of

FAILURES_IN_A_ROW = 4


class OutageError(Exception):
    """The platform is down or wants a rest, so the remaining calls wait for the next sweep."""


class PlatformSession:
    def __init__(self, offer: Offer) -> None:
        self.offer, self.platform = offer, platform_of(offer)
        self.problem, self.declined, self.failures = "", False, 0

    @contextmanager
    def attempt(self, row: Payment | Bonus | None = None) -> Iterator[None]:
        """A step that may fail without holding up the rest. The row, or the offer, says why."""
        try:
            yield
        except PlatformError as error:
            declined = isinstance(error, DeclinedError)
            self.failures = 0 if declined else self.failures + 1
            if row:
                type(row).objects.filter(pk=row.pk).update(problem=str(error))
            if not (row and declined):
                self.problem, self.declined = str(error), declined
            if self.failures >= FAILURES_IN_A_ROW:
                raise OutageError from None
        else:
            self.failures = 0
