"""Counting a clip's open slots again, when ratings come or go.

Callers hold the study's lock.
"""

from functools import cache

from django.db.models import (
    Case,
    Count,
    Expression,
    F,
    OuterRef,
    QuerySet,
    Subquery,
    When,
)
from django.db.models.functions import Coalesce, Greatest

from hits.db.prepared import Parameter, Update
from hits.models import Clip, Rating, Study


def recount(clips: QuerySet[Clip]) -> None:
    """Set the clips' counts from their ratings."""
    clips.update(**_counts())


def recount_rated(ratings: QuerySet[Rating]) -> None:
    recount(_clips_of(ratings))


def recount_assignment(assignment_id: int) -> None:
    _assignment_recount()(assignment=assignment_id)


def without_extra_rating(study: Study) -> QuerySet[Clip]:
    clips = study.clips.exclude(digest="")
    return clips.filter(extra_slots=0, accepted__lte=study.raters_per_clip)


def unplaced_extra_ratings(study: Study) -> int:
    """How many of the study's extra ratings have yet to be given to a clip."""
    left = study.extra_ratings and study.extra_ratings - study.clips.filter(extra_slots=1).count()
    return min(left, without_extra_rating(study).count()) if left > 0 else 0


@cache
def _assignment_recount() -> Update:
    ratings = Rating.objects.filter(assignment=Parameter("assignment"))
    return Update(_clips_of(ratings), **_counts())


def _clips_of(ratings: QuerySet[Rating]) -> QuerySet[Clip]:
    return Clip.objects.filter(pk__in=ratings.values("clip"))


def _counts() -> dict[str, Expression]:
    usual = Subquery(Study.objects.filter(pk=OuterRef("study")).values("raters_per_clip"))
    wanted = usual + F("extra_slots")
    free = Greatest(wanted - _per_clip(Rating.objects.holding_slots()), 0)
    return {
        "accepted": _per_clip(Rating.objects.crowd().accepted().whole()),
        "open_slots": Case(When(digest="", then=0), default=free),
    }


def _per_clip(ratings: QuerySet[Rating]) -> Coalesce:
    counts = ratings.filter(clip=OuterRef("pk")).values("clip").annotate(count=Count("*"))
    return Coalesce(Subquery(counts.values("count")), 0)
