"""Bonuses: the one payment that a platform can make twice, so none is sent again on a guess."""

from collections.abc import Sequence

from django.utils import timezone

from analysis.errors import InputError
from hits.models import Bonus, Payment
from hits.platforms.interface import DeclinedError, ThrottledError, Ticket
from hits.workflows.options import Cents, Options, option
from hits.workflows.recruiting import money, restoring, tickets
from hits.workflows.recruiting.session import PlatformSession
from hits.workflows.studies.access import Actor

State = Bonus.State
LONGEST_MESSAGE = 1024  # MTurk's limit


class NewBonus(Options):
    amount: Cents = option(help="In dollars or pounds.")
    reason: str = option(help="For the rater to read.")


def grant(actor: Actor, payments: Sequence[Payment], bonus: NewBonus) -> list[Bonus]:
    """Set the same bonus aside for all of these payments, or for none. A sweep sends it."""
    amount, reason, granted = bonus.amount, message(bonus.reason), []
    if not 0 < amount <= money.MOST:
        raise InputError(f"A bonus must be from 0.01 to {money.MOST // 100:,}.")
    if not payments:
        raise InputError("There is nobody to give this bonus to.")
    for payment in payments:
        money.require_changeable(actor, payment)
    offers = {payment.offer for payment in payments}
    costs = {offer: tickets.platform_of(offer).cost(amount) for offer in offers}
    with actor.study.locked():
        for offer, cost in costs.items():
            money.require_room(offer, cost * sum(payment.offer == offer for payment in payments))
        for payment in payments:
            granted.append(record(payment, amount, costs[payment.offer], reason))
            note = f"{payment}. {money.show(amount, payment.offer.currency)}. {reason}"
            actor.log("gave a bonus", note, payment.rater)
    return granted


def record(payment: Payment, amount: int, cost: int, reason: str) -> Bonus:
    """The caller holds the study's lock, and has checked the budget."""
    if payment.bonuses.filter(amount=amount, reason=reason).exclude(state__in=Bonus.UNPAID):
        raise InputError(
            f"{payment} has this bonus already. For a second one, give another reason."
        )
    return payment.bonuses.create(amount=amount, cost=cost, reason=reason)


def resolve(actor: Actor, bonus: Bonus, *, resend: bool) -> None:
    """Send again, or give up, a bonus that has not gone or that the researcher knows is lost."""
    payment, this = bonus.payment, Bonus.objects.filter(pk=bonus.pk)
    actor.require_spending(payment.offer)
    with actor.study.locked():
        bonus.refresh_from_db()
        if bonus.state == State.CANCELLED:
            raise InputError(f"{bonus} was given up. Give a new bonus instead.")
        if resend and bonus.state == State.FAILED:
            money.require_room(payment.offer, bonus.cost)
            this.update(listed_before_send=None)
        unpaid = bonus.state in (State.DUE, State.FAILED) or bonus.in_doubt
        state = State.DUE if resend else State.CANCELLED
        if not (unpaid and this.filter(state=bonus.state).update(state=state, problem="")):
            raise InputError(f"{bonus} has been paid, or is on its way.")
        verb = "resent a bonus" if resend else "cancelled a bonus"
        actor.log(verb, f"{payment}. {bonus}", payment.rater)


def send(session: PlatformSession) -> None:
    """The platforms list a bonus only by its amount, so equal ones go one at a time."""
    unsettled = Bonus.objects.filter(payment__offer=session.offer, state__in=Bonus.UNSETTLED)
    queues: dict[tuple[int, int], Bonus] = {}
    for bonus in unsettled.select_related("payment__posting").order_by("pk"):
        queue = bonus.payment_id, bonus.amount
        if queue not in queues or bonus.listed_before_send is not None:
            queues[queue] = bonus
    for bonus in queues.values():
        with session.attempt(bonus):
            _send(session, bonus)


def message(text: str, shortest: int = 1) -> str:
    """Text for a rater to read on the platform, which takes no control characters."""
    text = "".join(filter(str.isprintable, " ".join(text.split())))
    if not shortest <= len(text) <= LONGEST_MESSAGE:
        raise InputError(
            f"The reason needs {shortest} to {LONGEST_MESSAGE:,} characters, and has {len(text):,}."
        )
    return text


def _send(session: PlatformSession, bonus: Bonus) -> None:
    platform, payment, this = session.platform, bonus.payment, Bonus.objects.filter(pk=bonus.pk)
    listed = platform.bonuses(payment.ticket).count(bonus.amount)
    if bonus.listed_before_send is not None and listed > bonus.listed_before_send:
        this.update(state=State.PAID, problem="")
        return
    if bonus.listed_before_send is None and restoring.doubt_if_forgotten(bonus, listed):
        return
    first_try = bonus.state == State.DUE
    if not first_try and (bonus.in_doubt or not platform.ignores_repeated_bonus):
        return
    ticket, posting = Ticket(payment.worker, payment.ticket), payment.posting.external_id
    pay = platform.prepare_bonus(posting, ticket, bonus.amount, bonus.reason, bonus.key)
    if not first_try:
        pay()
    elif this.filter(state=State.DUE).update(
        state=State.SENT, listed_before_send=listed, sent_at=timezone.now()
    ):
        try:
            pay()
        except ThrottledError:
            this.update(state=State.DUE)
            raise
        except DeclinedError:
            this.update(state=State.FAILED)
            raise
