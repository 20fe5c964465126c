"""Amounts, and the budget. Whatever would add to `committed` checks it under the study's lock."""

import re
from decimal import Decimal

from django.db.models import Count, Q, Sum

from analysis.errors import InputError
from hits.models import Bonus, Offer, Payment
from hits.platforms.interface import Status
from hits.workflows.studies.access import Actor

SYMBOLS = {"USD": "$", "GBP": "£"}
MOST = 1_000_000_00


def to_cents(amount: str | Decimal) -> int:
    """Dollars or pounds, as typed. A comma may only group thousands."""
    text = str(amount).strip()
    if not re.fullmatch(r"(\d{1,9}|[1-9]\d{0,2}(,\d{3}){1,2})?(\.\d\d?)?", text) or not text:
        raise InputError(f"Write an amount like 12 or 12.50, with no symbol, not {text[:20]!r}.")
    return int(Decimal(text.replace(",", "")) * 100)


def show(cents: int, currency: str) -> str:
    return f"{SYMBOLS[currency]}{cents / 100:,.2f}"


def spent(offer: Offer) -> int:
    paid = offer.payments.filter(state=Payment.State.PAID).count()
    return paid * offer.place_cost + _bonuses(offer, Q(state=Bonus.State.PAID))


def committed(offer: Offer) -> int:
    """The most that the launch can come to if nothing more is bought."""
    payable = Q(reported__in=[Status.SUBMITTED, Status.APPROVED]) | Q(state=Payment.State.APPROVING)
    payments = offer.payments.aggregate(
        places=Count("pk", filter=payable) + Count("pk", filter=Q(extra=True))
    )
    postings = offer.postings.aggregate(places=Sum("unspent", default=0))
    places = payments["places"] + postings["places"]
    return places * offer.place_cost + _bonuses(offer, ~Q(state=Bonus.State.FAILED))


def room(offer: Offer) -> int:
    offer.refresh_from_db(fields=["budget"])
    return offer.budget - committed(offer)


def require_room(offer: Offer, cost: int) -> None:
    if (short := cost - room(offer)) > 0:
        raise InputError(
            f"That would go {show(short, offer.currency)} over the budget of "
            f"{show(offer.budget, offer.currency)}. Raise the budget first."
        )


def require_changeable(actor: Actor, payment: Payment) -> None:
    actor.require_spending(payment.offer)
    if not payment.worker:
        raise InputError("This rater was erased, so their payment can no longer be changed.")


def _bonuses(offer: Offer, which: Q) -> int:
    bonuses = Bonus.objects.filter(which, payment__offer=offer)
    return bonuses.aggregate(cost=Sum("cost", default=0))["cost"]
