"""A clip's places: dealing them out, and counting them again when ratings come or go.

Callers hold the study's lock.
"""

from functools import cache

from django.db.models import (
    Case,
    Count,
    Exists,
    Expression,
    F,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    When,
)
from django.db.models.functions import Coalesce, Greatest, Random

from hits.db.prepared import Parameter, Select, Update
from hits.models import Clip, Rater, Rating, Study


def take(study: Study, rater: Rater) -> list[int]:
    """Take a place on the clips that need one most and that this rater has not heard.

    Serving the emptiest clips first keeps assignments full to the end of a study. Shuffling
    each clip again as it is dealt mixes who shares clips with whom.
    """
    ids = [row.id for row in _neediest(study.clips_per_assignment)(study=study.pk, rater=rater.pk)]
    for clip in ids:
        _take_place()(clip=clip)
    return ids


def next_for_lab(study: Study, rater: Rater) -> list[int]:
    """Lab raters hold no places, and share one arbitrary order so that their clips overlap."""
    clips = unheard(study, rater).exclude(digest="").order_by("digest")
    return list(clips.values_list("pk", flat=True)[: study.clips_per_assignment])


def unheard(study: Study | Parameter, rater: Rater | Parameter) -> QuerySet[Clip]:
    heard = Rating.objects.filter(Q(clip=OuterRef("pk"), rater=rater))
    return Clip.objects.filter(~Exists(heard), Q(study=study))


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
def _neediest(count: int) -> Select:
    clips = unheard(Parameter("study"), Parameter("rater")).filter(open_slots__gt=0)
    return Select(clips.order_by("-open_slots", "shuffle")[:count], id="pk")


@cache
def _take_place() -> Update:
    clip = Clip.objects.filter(pk=Parameter("clip"))
    return Update(clip, open_slots=F("open_slots") - 1, shuffle=Random())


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
        "accepted": _per_clip(Rating.objects.crowd().accepted()),
        "open_slots": Case(When(digest="", then=0), default=free),
    }


def _per_clip(ratings: QuerySet[Rating]) -> Coalesce:
    counts = ratings.filter(clip=OuterRef("pk")).values("clip").annotate(count=Count("*"))
    return Coalesce(Subquery(counts.values("count")), 0)
