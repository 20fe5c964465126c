"""One round of everything that a paid launch needs. It can be killed anywhere, and run again."""

from contextlib import suppress
from functools import reduce
from operator import or_

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from hits.db import locks
from hits.models import Assignment, Bonus, Launch, Offer, Payment, Posting
from hits.platforms.interface import PostingSnapshot, Stage
from hits.workflows.recruiting import bonuses, payments, postings, syncing
from hits.workflows.recruiting.session import OutageError, PlatformSession
from hits.workflows.screening import review


def due() -> QuerySet[Offer]:
    """The real launches that are running, or have loose ends. A sandbox is swept by its owner."""
    offer, recently = OuterRef("pk"), timezone.now() - syncing.REVERSIBLE
    loose_ends = [
        Posting.objects.filter(offer=offer).exclude(stage=Stage.ENDED),
        Payment.objects.filter(offer=offer, state__in=[*Payment.UNDECIDED, *Payment.DUE]),
        Payment.objects.filter(offer=offer, state=Payment.State.REJECTED, reported_at__gt=recently),
        Bonus.objects.filter(payment__offer=offer, state__in=Bonus.UNSETTLED),
        Assignment.objects.filter(launch=offer, status=Assignment.Status.SUBMITTED),
    ]
    running = ~Q(launch__state=Launch.State.STOPPED)
    return Offer.objects.filter(reduce(or_, map(Exists, loose_ends), running), sandbox=False)


def sweep(offer: Offer) -> PlatformSession:
    """Failed calls are left for the next sweep, and noted in `offer.problem`."""
    with locks.exclusive("sweep", offer.pk):
        offer.refresh_from_db()
        offer.launch = Launch.objects.select_related("study").get(pk=offer.pk)
        session, problem = PlatformSession(offer), offer.problem
        with suppress(OutageError):
            _round(session)
        offer.problem = session.problem
        if offer.problem != problem:
            offer.save(update_fields=["problem"])
    return session


def _round(session: PlatformSession) -> None:
    offer, launch, started = session.offer, session.offer.launch, timezone.now()
    seen: dict[int, PostingSnapshot] = {}

    def fetch_all(recruiting: bool) -> None:
        for posting in syncing.worth_fetching(offer, recruiting).exclude(pk__in=seen):
            with session.attempt():
                seen[posting.pk] = syncing.fetch(session, posting)

    fetch_all(_needed(launch) > 0)
    syncing.vouch(offer)
    if not session.problem:
        syncing.void_unlisted(session, started)
    review.review_assignments(launch.study, launch.assignments.all())
    payments.judge(session)

    if needed := _needed(launch):
        payments.block_workers(session)
        postings.buy(session, needed)
    for posting in offer.postings.filter(external_id=""):
        with session.attempt():
            postings.post(session, posting, needed > 0)
    fetch_all(needed > 0)
    recruiting = _needed(launch) > 0
    for posting in offer.postings.filter(pk__in=seen):
        with session.attempt():
            postings.reconcile(session, posting, seen[posting.pk], recruiting)

    payments.settle(session, seen)
    bonuses.send(session)


def _needed(launch: Launch) -> int:
    launch.refresh_from_db(fields=["state"])
    return postings.places_needed(launch.study) if launch.state == Launch.State.ACTIVE else 0
