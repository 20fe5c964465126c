"""Keeping the places on a platform in step with what the study still needs."""

import math
from datetime import timedelta

from django.db.models import Max, Sum
from django.utils import timezone

from hits.models import Assignment, Launch, Offer, Posting, Rater, Study
from hits.models.studies import Response
from hits.platforms.interface import Listing, PostingSnapshot, Stage
from hits.workflows.recruiting import money
from hits.workflows.recruiting.session import PlatformSession

# A place cannot be taken back, and whoever takes one that is no longer needed is paid anyway.
# So no more than this many wait for a taker at any time.
WAVE = 90
# By then, a posting that the platform does not list was never made.
LISTING_LAG = timedelta(minutes=10)


def places_needed(study: Study) -> int:
    """The fewest assignments that could rate the clips which nobody holds."""
    free = study.clips.filter(open_slots__gt=0).aggregate(
        total=Sum("open_slots", default=0), most=Max("open_slots", default=0)
    )
    return max(math.ceil(free["total"] / study.clips_per_assignment), free["most"])


def shortfall(offer: Offer, needed: int) -> int:
    """How many more places to buy, beyond those that are free or in a rater's hands."""
    in_hand = [Assignment.Status.OPEN, Assignment.Status.SUBMITTED]
    held = offer.launch.assignments.filter(status__in=in_hand).count()
    unspent = offer.postings.aggregate(places=Sum("unspent", default=0))["places"]
    return min(needed, WAVE) + held - unspent if needed else 0


def buy(session: PlatformSession, needed: int) -> None:
    """Record the places to post, as far as the budget goes."""
    offer, most = session.offer, session.platform.places_per_posting
    with offer.launch.study.locked():
        places = min(shortfall(offer, needed), money.room(offer) // offer.place_cost)
        while places > 0:
            roomy = offer.postings.filter(places__lt=most).exclude(stage=Stage.ENDED)
            posting = (session.platform.postings_grow and roomy.last()) or Posting(offer=offer)
            added = min(places, most - posting.places)
            posting.places += added
            posting.unspent += added
            posting.save()
            places -= added


def post(session: PlatformSession, posting: Posting, recruiting: bool) -> None:
    """Give a recorded posting its ID on the platform, without ever making it twice."""
    if posting.stage != Posting.NEW:
        posting.external_id = session.platform.find(posting.key)
    if posting.external_id:
        posting.save()
    elif recruiting:
        _set_stage(posting, Posting.CHANGING)
        posting.external_id = session.platform.post(
            listing(session.offer), posting.key, posting.places
        )
        posting.save()
    elif posting.stage == Posting.NEW or timezone.now() - posting.checked_at > LISTING_LAG:
        posting.delete()


def reconcile(
    session: PlatformSession, posting: Posting, seen: PostingSnapshot, recruiting: bool
) -> None:
    """Take the next step towards open, paused or ended. The next fetch shows if it worked."""
    platform, stopped = session.platform, session.offer.launch.state == Launch.State.STOPPED
    if posting.stage == Stage.ENDED:
        return
    if recruiting:
        closed = seen.stage != Stage.OPEN and seen.unspent > seen.working
        if closed or posting.places > seen.places:
            _set_stage(posting, Posting.CHANGING)
            platform.open(posting.external_id, seen, listing(session.offer), posting.places)
    elif seen.stage == Stage.OPEN:
        _set_stage(posting, Posting.CHANGING)
        platform.pause(posting.external_id)
    elif stopped and not seen.working:
        if seen.stage == Stage.PAUSED:
            platform.end(posting.external_id)
        posting.unspent = 0
        _set_stage(posting, Stage.ENDED)


def listing(offer: Offer) -> Listing:
    study = offer.launch.study
    description = (
        f"Listen to about {study.clips_per_assignment} short sounds, and judge which actions could "
        "have made each. You need headphones and fluent English, must be 18 to 60 years old and "
        "have no hearing impairment. We keep your answers, your times and your ID, for research."
    )
    if study.response_to(Rater.Rule.HEADPHONES) == Response.EXCLUDE:
        description += " A short headphone check comes first; if it fails, please return the task."
    return Listing(
        title=study.title,
        description=description,
        url=offer.url,
        currency=offer.currency,
        reward=offer.reward,
        minutes=offer.minutes,
        minutes_allowed=offer.minutes_allowed,
        approval_rate_over=offer.approval_rate_over,
        approvals_over=offer.approvals_over,
    )


def _set_stage(posting: Posting, stage: str) -> None:
    posting.stage = stage
    posting.save()
