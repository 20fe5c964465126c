"""All of a study's money, launch by launch and added up."""

from typing import NamedTuple

from hits.models import Offer, Study
from hits.workflows.recruiting import money


class Total(NamedTuple):
    currency: str
    rewards: int
    bonuses: int
    fees: int
    spent: int
    committed: int  # with what is owed and on offer


def by_launch(study: Study) -> dict[Offer, Total]:
    offers = Offer.objects.filter(launch__study=study).select_related("launch").order_by("pk")
    return {offer: _total(offer) for offer in offers}


def added_up(launches: dict[Offer, Total]) -> list[Total]:
    """One for each currency, since we know no exchange rate."""
    currencies = dict.fromkeys(offer.currency for offer in launches)
    amounts = {c: [t[1:] for t in launches.values() if t.currency == c] for c in currencies}
    return [Total(c, *map(sum, zip(*rows, strict=True))) for c, rows in amounts.items()]


def _total(offer: Offer) -> Total:
    paid = money.paid(offer)
    return Total(offer.currency, *paid, spent=sum(paid), committed=money.committed(offer))
