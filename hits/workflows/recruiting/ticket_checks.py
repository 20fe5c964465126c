"""Asking the platform whether a ticket is real, before any clips are dealt on it.

Anyone can invent a ticket, so the asking is rationed. A rater whom the ration leaves waiting is
let in by the next sweep, which lists Prolific's tickets. If the platform does not answer,
everyone is let in, and a later sweep takes the clips back from those who hold no place.
"""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from django.core.cache import cache

from analysis.errors import InputError
from analysis.tasks.texts import text
from hits.models import Assignment, Launch, Offer, Payment
from hits.platforms import PLATFORMS
from hits.platforms.interface import Platform, PlatformError, Status, Ticket, TicketState
from hits.workflows.collecting.refusals import Cause, RefusedError
from hits.workflows.recruiting import money

TIMEOUT_SECONDS = 2
REST_SECONDS = 15  # after a call that failed
# In a minute, for one launch and one web process. Real tickets are not counted.
MISSES_PER_ADDRESS = 40
MISSES = 120
# So many of a web process's threads ask at once. Another waits as long as one call may take,
# since a study that has just been published brings many real people in the same second.
ASKING = threading.BoundedSemaphore(2)
TURN_SECONDS = TIMEOUT_SECONDS


def require_real(launch: Launch, ticket: Ticket, query: Mapping[str, str], address: str) -> None:
    """Call this outside any transaction, since it may wait for the platform."""
    offer, name = launch.offer, launch.get_platform_display()
    theirs = launch.assignments.filter(
        rater__study=launch.study_id,
        rater__route=launch.platform,
        rater__external_id=ticket.rater,
        ticket=ticket.id,
    )
    status = theirs.values_list("status", flat=True).first()
    if status and status != Assignment.Status.EXPIRED:
        return
    for payment in offer.payments.filter(ticket=ticket.id)[:1]:  # `first` would read them in order
        if payment.worker not in (ticket.rater, ""):
            raise InputError(text("ticket_unknown", platform=name))
        if not (status or _is_payable(payment)):
            raise InputError(text("ticket_used", platform=name))
        return

    try:
        found = _ask(offer, ticket, query, address)
    except PlatformError:
        if launch.state == Launch.State.STOPPED and not money.on_offer(offer):
            raise RefusedError(Cause.STOPPED) from None
        return
    if found is None:
        raise InputError(text("ticket_unknown", platform=name))
    if not (status or found.status in (Status.WORKING, Status.SUBMITTED)):
        raise InputError(text("ticket_used", platform=name))


def _is_payable(payment: Payment) -> bool:
    waiting = payment.state in Payment.UNDECIDED and payment.reported == Status.SUBMITTED
    return bool(payment.worker) and (waiting or payment.state == Payment.State.WORKING)


def _ask(
    offer: Offer, ticket: Ticket, query: Mapping[str, str], address: str
) -> TicketState | None:
    resting, minute = f"tickets.{offer.key}.resting", _minute()
    if cache.get(resting):
        raise PlatformError("The platform did not answer a moment ago.")
    rations = {
        f"tickets.{offer.key}.{minute}.{address}": MISSES_PER_ADDRESS,
        f"tickets.{offer.key}.{minute}": MISSES,
    }
    if not (
        all(_take(*ration) for ration in rations.items()) and ASKING.acquire(True, TURN_SECONDS)
    ):
        if offer.problem:  # no sweep is going to list them
            raise PlatformError(offer.problem)
        raise RefusedError(Cause.CROWDED, text("ticket_waiting"))
    try:
        platform = _client(offer.launch.platform, offer.endpoint, offer.sandbox)
        found = platform.check_ticket(ticket, query)
    except PlatformError:
        cache.set(resting, True, REST_SECONDS)
        raise
    finally:
        ASKING.release()
    if not (found and offer.postings.filter(external_id=found.posting).exists()):
        return None
    if found.status == Status.WORKING:
        for key in rations:
            with suppress(ValueError):  # the count has expired
                cache.decr(key)
    return found


def _minute() -> int:
    return int(time.time() // 60)


def _take(key: str, most: int) -> bool:
    cache.add(key, 0, 120)
    return cache.incr(key) <= most


@lru_cache(8)
def _client(platform: str, endpoint: str, sandbox: bool) -> Platform:
    """Kept, because making a client takes longer than using it."""
    return PLATFORMS[platform](endpoint, "", sandbox=sandbox, timeout=TIMEOUT_SECONDS)
