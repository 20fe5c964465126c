"""Spending a study's last ratings on the clips whose vectors are least certain."""

from django.conf import settings

from analysis.progress import Progress, silent
from hits.models import Clip, Study
from hits.workflows.results import experiments
from hits.workflows.studies import slots


def due() -> list[Study]:
    """The studies whose clips all have their ratings, and that have extra ones to place."""
    return [
        study
        for study in Study.objects.filter(extra_ratings__gt=0)
        if slots.unplaced_extra_ratings(study)
        and not study.clips.exclude(digest="").filter(accepted__lt=study.raters_per_clip).exists()
    ]


def choose(study: Study, *, encoder: str | None = None, progress: Progress = silent) -> int:
    """Give one more slot to each of the most doubtful clips, and return how many those are.

    They are dealt in that order, so a budget that runs out has still gone where it helps most.
    """
    from analysis.sec.prediction.assisted import clips_to_rate

    ranking = clips_to_rate(
        experiments.dataset(study), encoder=encoder, cache=settings.FEATURE_CACHE, progress=progress
    )
    with study.locked():
        study.refresh_from_db()
        open_to_it = slots.without_extra_rating(study)
        ids = dict(open_to_it.values_list("filename", "pk"))
        chosen = [ids[name] for name in ranking if name in ids]
        chosen = chosen[: slots.unplaced_extra_ratings(study)]
        for rank, clip in enumerate(chosen):
            Clip.objects.filter(pk=clip).update(extra_slots=1, shuffle=rank / len(chosen))
        slots.recount(study.clips.filter(extra_slots__gt=0))
    return len(chosen)
