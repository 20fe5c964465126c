"""Letting a rater in, by whichever route they come."""

from collections.abc import Mapping

from django.utils.crypto import salted_hmac

from hits.models import Assignment, Launch
from hits.workflows.collecting import arrivals, checks
from hits.workflows.collecting.refusals import Cause, RefusedError
from hits.workflows.recruiting import tickets
from hits.workflows.screening import review


def admit(
    launch: Launch, *, address: str, query: Mapping[str, str], rater_token: str = ""
) -> tuple[Assignment, bool]:
    """The rater's assignment, and whether it is new. `query` is what a platform put in the link."""
    study, ticket = launch.study, tickets.read(launch, query)
    address = salted_hmac("address", f"{study.pk} {address}").hexdigest()[:16]
    with tickets.way_back(launch, ticket), study.locked():
        rater, is_new = arrivals.identify(launch, rater_token, ticket)
        if ticket:
            tickets.take_up(launch, rater, ticket)
        checks.refuse_if_failed(rater)
        assignment = None if is_new else arrivals.resume(launch, rater, ticket, address)
        if assignment and assignment.status != Assignment.Status.EXPIRED:
            return assignment, False

        arrivals.check_launch(launch, address)
        # Someone who asks for more at once must not outrun the review of what they just did.
        if not is_new and (
            review.review_assignments(study, rater.assignments.all()) or rater.excluded
        ):
            raise RefusedError(Cause.EXCLUDED)
        assignment = assignment or Assignment(
            launch=launch, rater=rater, ticket=ticket.id if ticket else ""
        )
        arrivals.deal(assignment, address)
        return assignment, True
