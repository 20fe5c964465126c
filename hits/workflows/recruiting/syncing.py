"""Taking the platform's word for who has submitted what, and letting only their ratings count."""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Sum
from django.utils import timezone

from hits.models import Assignment, Launch, Offer, Payment, Posting
from hits.platforms.interface import MissingError, PostingSnapshot, Stage, Status, Submission
from hits.workflows.collecting import leases
from hits.workflows.recruiting import money
from hits.workflows.recruiting.session import PlatformSession
from hits.workflows.studies.access import Actor

State = Payment.State
STATES = {
    Status.WORKING: State.WORKING,
    Status.SUBMITTED: State.WAITING,
    Status.APPROVED: State.PAID,
    Status.REJECTED: State.REJECTED,
    Status.RETURNED: State.LEFT,
    Status.TIMED_OUT: State.LEFT,
    Status.SCREENED_OUT: State.LEFT,
}
PAID_BY_BONUS = "Paid by bonus, yet now awaiting review. Ask the rater to return it."
# How long a platform may take to list a submission.
LAG = timedelta(minutes=10)
# A researcher can take a rejection back on the platform's own site for this long.
REVERSIBLE = timedelta(days=30)


def worth_fetching(offer: Offer, recruiting: bool) -> QuerySet[Posting]:
    """The postings that may have changed, or that we mean to change."""
    now, payments = timezone.now(), Payment.objects.filter(posting=OuterRef("pk"))
    unsettled = payments.filter(state__in=[*Payment.UNDECIDED, *Payment.DUE])
    reversible = payments.filter(state=State.REJECTED, reported_at__gt=now - REVERSIBLE)
    worth = (
        Q(stage__in=[Stage.OPEN, Posting.CHANGING])
        | Q(working__gt=0)
        | Q(Exists(unsettled))
        | Q(Exists(reversible), checked_at__lt=now - timedelta(hours=1))
    )
    worth |= Q(retired=True) & ~Q(stage=Stage.ENDED)
    if recruiting:
        worth |= Q(unspent__gt=0)
    if offer.launch.state == Launch.State.STOPPED:
        worth |= ~Q(stage=Stage.ENDED)
    return offer.postings.filter(worth).exclude(external_id="").order_by("pk")


def fetch(session: PlatformSession, posting: Posting) -> PostingSnapshot:
    """Store a posting's submissions and places together, so that the budget counts each once."""
    offer = session.offer
    try:
        seen = session.platform.fetch(posting.external_id)
    except MissingError:
        # MTurk deletes old HITs. One that we have not seen closed may just be too new to show.
        if posting.stage in (Stage.OPEN, Posting.CHANGING):
            raise
        seen = PostingSnapshot(Stage.ENDED, posting.places, 0, 0, [])
    place_cost = max(posting.place_cost, seen.place_cost)
    if seen.reward > posting.reward:
        place_cost = max(place_cost, session.platform.cost(seen.reward))
    with offer.launch.study.locked():
        if place_cost > posting.place_cost:
            _reprice(offer, posting, max(posting.reward, seen.reward), place_cost)
        known = posting.payments.values_list("worker", "ticket", "reported")
        reported = {(worker, ticket): status for worker, ticket, status in known}
        for submission in seen.submissions:
            if reported.get(submission.ticket) != submission.status:
                _record(posting, submission)
        closed = seen.stage in (Stage.PAUSED, Stage.ENDED)
        if posting.stage == Stage.OPEN and closed and not posting.retired:
            _halt(offer)
        if posting.stage != Stage.ENDED or seen.stage == Stage.OPEN:
            posting.stage = seen.stage
        posting.places = max(posting.places, seen.places)
        posting.unspent = seen.unspent + posting.places - seen.places
        posting.working = seen.working
        if posting.stage == Stage.ENDED or (posting.retired and seen.stage != Stage.OPEN):
            posting.unspent = seen.working
        posting.save()
    return seen


def vouch(offer: Offer) -> None:
    """Count the work that the platform lists under the same person and ticket."""
    launch = offer.launch
    same = launch.assignments.filter(
        rater__study=launch.study,
        rater__route=launch.platform,
        rater__external_id=OuterRef("worker"),
        ticket=OuterRef("ticket"),
    )
    unmatched = offer.payments.filter(Exists(same), assignment=None)
    unmatched.update(assignment=Subquery(same.values("pk")))

    listed = launch.assignments.exclude(payment=None)
    returned = Q(payment__reported__in=[Status.RETURNED, Status.SCREENED_OUT])
    done = listed.exclude(finished_at=None).exclude(returned | Q(payment__reported=Status.WORKING))
    _move(offer, done, Assignment.Status.FINISHED)
    # Returning finished work can be a way to withdraw consent.
    _move(offer, listed.filter(returned), Assignment.Status.VOID)


def void_unlisted(session: PlatformSession, looked_at: datetime) -> None:
    """Deal again the clips of finished work that the platform should have listed by now.

    If it turns up after all, `vouch` still counts it, and it is paid.
    """
    offer, wait = session.offer, LAG
    if not session.platform.shows_work_under_way:
        wait += timedelta(minutes=offer.minutes_allowed)
    taken = offer.payments.filter(ticket=OuterRef("ticket"))
    unlisted = offer.launch.assignments.filter(status=Assignment.Status.SUBMITTED, payment=None)
    overdue = unlisted.filter(Q(started_at__lt=looked_at - wait) | Q(Exists(taken)))
    _move(offer, overdue, Assignment.Status.VOID)
    invented = Q(assignment__payment=None, assignment__started_at__lt=looked_at - wait)
    if ids := list(offer.screen_outs.filter(invented).values_list("pk", flat=True)):
        offer.screen_outs.filter(pk__in=ids).delete()


def expire_strangers(session: PlatformSession, looked_at: datetime) -> None:
    """Take clips back from those who hold no place. If one is real after all, they can finish."""
    offer = session.offer
    unlisted = offer.launch.assignments.filter(payment=None, started_at__lt=looked_at)
    strangers = unlisted.filter(status=Assignment.Status.OPEN)
    if not session.platform.shows_work_under_way:
        # The platform only counts them, so any too many are taken to be the quietest.
        in_hand = unlisted.filter(status__in=[Assignment.Status.OPEN, Assignment.Status.SUBMITTED])
        excess = in_hand.count() - offer.postings.aggregate(n=Sum("working", default=0))["n"]
        idle = strangers.exclude(ratings__scores__gt="").order_by("expires_at")[: max(excess, 0)]
        strangers = strangers.filter(pk__in=list(idle.values_list("pk", flat=True)))
    _move(offer, strangers, Assignment.Status.EXPIRED)


def _record(posting: Posting, submission: Submission) -> None:
    (worker, ticket), status, seconds = submission
    names = {"offer_id": posting.offer_id, "ticket": ticket, "worker": worker}
    payment = Payment.objects.filter(**names).first() or Payment(posting=posting, **names)
    if payment.state == State.COMPENSATED and status != Status.APPROVED:
        payment.problem = PAID_BY_BONUS if status == Status.SUBMITTED else ""
    # An approval that was overtaken by a rejection is still owed; `payments.settle` sees to it.
    elif (payment.state, status) != (State.APPROVING, Status.REJECTED):
        payment.state, payment.problem = STATES[status], ""
    if payment.state == State.PAID:
        payment.extra = payment.reported in (Status.TIMED_OUT, Status.RETURNED)
    if payment.state != State.REJECTED:
        payment.reason = ""
    payment.reported, payment.seconds, payment.reported_at = status, seconds, timezone.now()
    payment.save()


def _reprice(offer: Offer, posting: Posting, reward: int, place_cost: int) -> None:
    """Prolific tops up those who were paid before a reward rose, so all its places cost more."""
    posting.reward, posting.place_cost = reward, place_cost
    offer.reward, offer.place_cost = max(offer.reward, reward), max(offer.place_cost, place_cost)
    offer.save(update_fields=["reward", "place_cost"])
    shown = [money.show(amount, offer.currency) for amount in (place_cost, reward)]
    note = "A place now costs {}, with a reward of {}.".format(*shown)
    Actor(offer.launch.study, automatic=True).log("read a new price", note)


def _halt(offer: Offer) -> None:
    """Someone closed it on the platform's own site, so we must not open it again unasked."""
    launch = offer.launch
    active = Launch.objects.filter(pk=launch.pk, state=Launch.State.ACTIVE)
    if active.update(state=Launch.State.PAUSED):
        Offer.objects.filter(pk=offer.pk).update(halted=True)
        note = f"{launch.get_platform_display()} had closed the task."
        Actor(launch.study, automatic=True).log("paused", note)


def _move(offer: Offer, assignments: QuerySet[Assignment], status: Assignment.Status) -> None:
    assignments = assignments.exclude(status=status)
    if assignments.exists():
        leases.move(offer.launch.study, assignments, status)
