"""Spending a study's last ratings on the clips whose vectors are least certain."""

from django.conf import settings
from django.db.models import Exists, OuterRef, Q

from analysis.progress import Progress, silent
from hits.models import Clip, Job, Study
from hits.workflows.collecting import dealing
from hits.workflows.results import experiments


def order_when_due() -> None:
    """Order the choice once all clips have their ratings. A failed one waits for a change."""
    tried = Job.objects.filter(study=OuterRef("pk"), kind=Job.Kind.EXTRA_RATINGS)
    studies = Study.objects.filter(
        ~Exists(tried.filter(Q(state__in=Job.UNDER_WAY) | Q(revision=OuterRef("revision")))),
        extra_ratings__gt=0,
    )
    for study in studies:
        short = study.clips.exclude(digest="").filter(accepted__lt=study.raters_per_clip)
        if dealing.unplaced_extra_ratings(study) and not short.exists():
            study.jobs.create(
                kind=Job.Kind.EXTRA_RATINGS, revision=study.revision, options={"pretrained": True}
            )


def choose(study: Study, *, encoder: str | None = None, progress: Progress = silent) -> int:
    """Give one more place to each of the most doubtful clips, and return how many those are.

    They are dealt in that order, so a budget that runs out has still gone where it helps most.
    """
    from analysis.sec.prediction.assisted import clips_to_rate

    ranking = clips_to_rate(
        experiments.dataset(study), encoder=encoder, cache=settings.FEATURE_CACHE, progress=progress
    )
    with study.locked():
        study.refresh_from_db()
        open_to_it = dealing.without_extra_rating(study)
        ids = dict(open_to_it.values_list("filename", "pk"))
        chosen = [ids[name] for name in ranking if name in ids]
        chosen = chosen[: dealing.unplaced_extra_ratings(study)]
        for rank, clip in enumerate(chosen):
            Clip.objects.filter(pk=clip).update(extra_slots=1, shuffle=rank / len(chosen))
        dealing.recount(study.clips.filter(extra_slots__gt=0))
    return len(chosen)
