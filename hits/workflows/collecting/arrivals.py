"""The steps of an arrival: who the rater is, and which clips they get. The study is locked."""

import random
import secrets
from functools import cache

from django.core import signing

from hits.db import bulk
from hits.db.prepared import Parameter, Select
from hits.models import Assignment, Launch, Rater, Rating
from hits.models.ratings import new_token
from hits.platforms.interface import Ticket
from hits.workflows.collecting import checks, dealing, leases
from hits.workflows.collecting.refusals import Cause, RefusedError


def resume(launch: Launch, rater: Rater, ticket: Ticket | None, address: str) -> Assignment | None:
    """A returning rater's assignment. If it is still EXPIRED, it is empty and has to be dealt.

    A ticket always leads back to its assignment; a link, to one that is under way.
    """
    if ticket:
        found = rater.assignments.filter(launch=launch, ticket=ticket.id).first()
    else:
        found = rater.assignments.order_by("pk").last()
        if found and found.status not in Assignment.UNDER_WAY:
            return None
    if found and found.status == Assignment.Status.EXPIRED:
        leases.reopen(found, address)
    return found


def token_for(rater: Rater) -> str:
    """What a link's rater shows on coming back. The other routes name their raters themselves."""
    # It holds a random name, since a restored backup could give the row's ID to someone else.
    name = rater.external_id if rater.route == Rater.Route.LINK else ""
    return signing.Signer(salt="rater").sign(name)


def identify(launch: Launch, rater_token: str, ticket: Ticket | None) -> tuple[Rater, bool]:
    """The rater, and whether they are new."""
    if launch.rater:
        return launch.rater, False
    raters, route = launch.study.raters, launch.platform
    if ticket:
        marks = {"simulated": launch.study.simulated}
        return raters.get_or_create(defaults=marks, route=route, external_id=ticket.rater)
    try:
        name = signing.Signer(salt="rater").unsign(rater_token)
        return raters.get(route=route, external_id=name), False
    except (signing.BadSignature, Rater.DoesNotExist):
        return raters.create(route=route, external_id=secrets.token_hex(8)), True


def check_launch(launch: Launch, address: str) -> None:
    # Whoever holds a paid ticket took it while the launch was active, and may still use it.
    if launch.state != Launch.State.ACTIVE and not launch.is_paid:
        raise RefusedError(Cause(launch.state))
    if len(_held_by_address()(address=address)) >= launch.study.unfinished_per_address:
        raise RefusedError(Cause.CROWDED)


def deal(assignment: Assignment, address: str) -> None:
    study, rater = assignment.launch.study, assignment.rater
    clips = dealing.next_for_lab(study, rater) if rater.is_lab else dealing.take(study, rater)
    if not clips:
        heard_all = (
            rater.ratings.exists() and not dealing.unheard(study, rater).exclude(digest="")[:1]
        )
        raise RefusedError(Cause.RATED_ALL if heard_all else Cause.NOTHING_LEFT)

    dealt = [(clip, Rating.Kind.REGULAR) for clip in clips]
    if checks.apply_to(study, rater, Rater.Rule.GOLD):
        dealt += checks.lab_clips(study, rater, besides=clips)
    if checks.apply_to(study, rater, Rater.Rule.ATTENTION):
        assignment.attention = checks.plan_attention(len(clips))
    random.shuffle(dealt)

    # A reopened assignment takes a new token, so that a stale tab cannot rate the wrong clip.
    assignment.token = new_token()
    leases.start(assignment, address)
    bulk.insert(
        Rating,
        ["position", "clip_id", "kind"],
        ((position, clip, kind.value) for position, (clip, kind) in enumerate(dealt, 1)),
        assignment_id=assignment.pk,
        rater_id=rater.pk,
    )


@cache
def _held_by_address() -> Select:
    # SQLite uses a partial index only if the query repeats the index's condition.
    return Select(Assignment.objects.filter(address=Parameter("address"), address__gt=""), id="pk")
