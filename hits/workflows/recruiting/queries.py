"""A study's launches, payments and bonuses, newest first."""

from functools import reduce
from operator import or_

from django.db.models import QuerySet

from hits.models import Bonus, Launch, Offer, Payment, Rater, Study
from hits.workflows.recruiting import standing


def launches_of(study: Study) -> QuerySet[Launch]:
    return study.launches.select_related("rater", "offer").order_by("-pk")


def payments_of(study: Study, state: str = "") -> QuerySet[Payment]:
    found = Payment.objects.filter(offer__in=list(Offer.objects.filter(launch__study=study)))
    found = found.filter(state=state) if state else found
    return found.prefetch_related(
        "offer__launch__study", "posting", "assignment__rater", "assignment__screen_out"
    ).order_by("-pk")


def payments_to(rater: Rater) -> QuerySet[Payment]:
    return (
        Payment.objects.filter(assignment__rater=rater)
        .select_related("offer", "posting")
        .order_by("-pk")
    )


def bonuses_of(study: Study, unpaid: bool = False) -> QuerySet[Bonus]:
    paid = list(Offer.objects.filter(launch__study=study))
    found = Bonus.objects.filter(payment__offer__in=paid)
    if unpaid:
        found = reduce(or_, map(standing.bonuses_to_see, paid), found.none())
    return found.select_related("payment__offer__launch__study").order_by("-pk")
