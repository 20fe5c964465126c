"""What researchers do to launches and payments, with the rights that spending money needs."""

from functools import reduce
from operator import or_

from django.db.models import QuerySet

from analysis.errors import InputError
from hits.models import Bonus, Launch, Offer, Payment, Rater
from hits.workflows.recruiting import bonuses, launches, offers, payments, standing
from hits.workflows.studies.access import Actor


def launches_of(actor: Actor) -> QuerySet[Launch]:
    return actor.study.launches.select_related("rater", "offer").order_by("-pk")


def payments_of(actor: Actor, state: str = "") -> QuerySet[Payment]:
    found = Payment.objects.filter(offer__in=list(_offers(actor)))
    found = found.filter(state=state) if state else found
    return found.prefetch_related("offer__launch__study", "assignment__rater").order_by("-pk")


def payments_to(rater: Rater) -> QuerySet[Payment]:
    return Payment.objects.filter(assignment__rater=rater).select_related("offer").order_by("-pk")


def bonuses_of(actor: Actor, unpaid: bool = False) -> QuerySet[Bonus]:
    paid = list(_offers(actor))
    found = Bonus.objects.filter(payment__offer__in=paid)
    if unpaid:
        found = reduce(or_, map(standing.bonuses_to_see, paid), found.none())
    return found.select_related("payment__offer__launch__study").order_by("-pk")


def launch_free(actor: Actor, platform: str, name: str = "") -> Launch:
    """A link for anyone, or a private one for the lab rater with this name."""
    study = actor.study
    if platform == Launch.Platform.LAB:
        launch = launches.launch_lab(study, name)
    else:
        launch = launches.launch_link(study)
    actor.log("launched", f"The {launch}.", launch.rater)
    return launch


def set_state(actor: Actor, launch: Launch, state: str) -> None:
    """Any editor can stop the spending. Starting it again needs the right to spend."""
    if launch.is_paid and state == Launch.State.ACTIVE:
        _require_spending(actor, launch.offer)
    launches.set_state(launch, Launch.State(state), actor.user)


def set_budget(actor: Actor, launch: Launch, budget: int) -> None:
    if not launch.is_paid:
        raise InputError("Only a launch on Prolific or MTurk has a budget.")
    _require_spending(actor, launch.offer)
    offers.set_budget(launch.offer, budget, actor.user)


def approve(actor: Actor, payment: Payment) -> None:
    _require_open(actor, payment)
    payments.approve(payment, actor.user)


def reject(actor: Actor, payment: Payment, reason: str) -> None:
    _require_open(actor, payment)
    payments.reject(payment, reason, actor.user)


def give_bonus(actor: Actor, payment: Payment, amount: int, reason: str) -> Bonus:
    _require_open(actor, payment)
    return bonuses.grant(payment, amount, reason, actor.user)


def resolve_bonus(actor: Actor, bonus: Bonus, resend: bool) -> None:
    _require_spending(actor, bonus.payment.offer)
    bonuses.resolve(bonus, resend=resend, user=actor.user)


def _offers(actor: Actor) -> QuerySet[Offer]:
    return Offer.objects.filter(launch__study=actor.study)


def _require_spending(actor: Actor, offer: Offer) -> None:
    if not offer.sandbox:
        actor.require_spending()


def _require_open(actor: Actor, payment: Payment) -> None:
    _require_spending(actor, payment.offer)
    if not payment.worker:
        raise InputError("This rater was erased, so their payment can no longer be changed.")
