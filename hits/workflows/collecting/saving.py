"""Saving a rater's scores, and finishing their assignment."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from django.db.models import Exists, OuterRef
from django.utils import timezone

from analysis.errors import InputError
from analysis.protocol import MAX_SCORE
from hits.db.locks import write_lock
from hits.db.prepared import Parameter, Select, Update
from hits.models import Assignment, Rating
from hits.models.ratings import ticks
from hits.models.studies import Response
from hits.workflows.collecting import checks, leases
from hits.workflows.collecting.refusals import Cause, RefusedError

Status = Assignment.Status
BEYOND_ALL_POSITIONS = 2**15


def find_assignment(token: str) -> Assignment:
    return Assignment.objects.select_related("rater", "launch__study").get(token=token)


def dealt_in(assignment: Assignment) -> list[Any]:
    """Each rating's `position`, `kind`, `clip` and `scores`, in order."""
    return _contents()(assignment=assignment.pk)


def dealt_digest(token: str, position: int) -> str | None:
    dealt = _find(token, position)
    return dealt and dealt.digest


def save_rating(token: str, position: int, scores: Mapping[str, object], listened_ms: int) -> None:
    """Store the scores, replacing any earlier ones. They are on disk when this returns."""
    dealt = _find(token, position)
    if dealt is None or dealt.kind == Rating.Kind.PRACTICE:
        raise Rating.DoesNotExist
    digits = encode(scores, [action["name"] for action in dealt.actions])
    if listened_ms < dealt.duration_ms * checks.HEARD_SHARE:
        raise InputError("Please listen to the whole sound before rating it.")
    headphones = Response.resolve(dealt.headphones_check, dealt.extra_checks)
    if headphones != Response.OFF and not dealt.headphones_passed:
        checks.require_headphones(find_assignment(token))
    with write_lock():
        stored = _store()(rating=dealt.id, scores=digits, listened_ms=listened_ms)
    if stored:
        leases.keep_alive(dealt.assignment, dealt.expires_at, dealt.lease_minutes)
    elif not Rating.objects.filter(pk=dealt.id, scores=digits).exists():
        raise RefusedError(Cause.CLOSED)


def finish(assignment: Assignment) -> None:
    """Make the ratings count or, on a paid launch, leave them for the platform to vouch for."""
    if assignment.status == Status.VOID:
        raise RefusedError(Cause.CLOSED)
    if assignment.status not in Assignment.UNDER_WAY:
        return
    study = assignment.launch.study
    status = Status.SUBMITTED if assignment.launch.is_paid else Status.FINISHED
    with study.locked():
        scored = (r.scores or r.kind == Rating.Kind.PRACTICE for r in dealt_in(assignment))
        if not all(scored) or checks.unanswered(assignment):
            raise RefusedError(Cause.INCOMPLETE)
        this = Assignment.objects.filter(pk=assignment.pk, status__in=Assignment.UNDER_WAY)
        leases.move(study, this, status, finished_at=timezone.now(), finished_tick=ticks())
    assignment.status = status


def encode(scores: Mapping[str, object], actions: Sequence[str]) -> str:
    if unknown := scores.keys() - actions:
        raise InputError(f"This study has no action called {min(unknown)[:60]!r}.")
    for action in actions:
        score = scores.get(action)
        if type(score) is not int or not 0 <= score <= MAX_SCORE:
            raise InputError(f"{action} needs a whole score from 0 to {MAX_SCORE}.")
    return "".join(str(scores[action]) for action in actions)


def decode(digits: str, actions: Sequence[str]) -> dict[str, int]:
    return dict(zip(actions, map(int, digits), strict=True))


def _find(token: str, position: int) -> Any:
    found = _dealt()(token=token, position=min(position, BEYOND_ALL_POSITIONS))
    return found[0] if found else None


@cache
def _contents() -> Select:
    ratings = Rating.objects.filter(assignment=Parameter("assignment")).order_by("position")
    return Select(ratings, position="position", kind="kind", clip="clip", scores="scores")


@cache
def _dealt() -> Select:
    return Select(
        Rating.objects.filter(assignment__token=Parameter("token"), position=Parameter("position")),
        id="pk",
        kind="kind",
        digest="clip__digest",
        duration_ms="clip__duration_ms",
        assignment="assignment",
        expires_at="assignment__expires_at",
        headphones_passed="rater__headphones_passed",
        actions="rater__study__actions",
        extra_checks="rater__study__extra_checks",
        headphones_check="rater__study__headphones_check",
        lease_minutes="rater__study__lease_minutes",
    )


@cache
def _store() -> Update:
    under_way = Assignment.objects.filter(
        pk=OuterRef("assignment"), status__in=Assignment.UNDER_WAY
    )
    rating = Rating.objects.filter(Exists(under_way), pk=Parameter("rating"))
    return Update(rating, scores=Parameter("scores"), listened_ms=Parameter("listened_ms"))
