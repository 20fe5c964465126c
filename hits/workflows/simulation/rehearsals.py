"""Trying a paid launch on a sandbox. It always runs on a copy, so no trial rating is ever real."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, NamedTuple

from django.db import transaction

from analysis.errors import InputError
from analysis.progress import Progress, silent
from hits.db import bulk
from hits.models import Clip, Launch, Offer, Payment, Rater, Rating, Study
from hits.platforms.sandbox import SANDBOXES, Sandbox
from hits.platforms.sandbox.server import random_faults
from hits.workflows.collecting import dealing
from hits.workflows.recruiting import launches, money, offers, sweeps
from hits.workflows.screening import review
from hits.workflows.simulation.crowd import Crowd

CLIP_COLUMNS = (
    "filename",
    "fold",
    "target",
    "category",
    "source",
    "digest",
    "duration_ms",
    "shuffle",
)
MOST_SHARE = 0.5
# A launch has stalled when nobody has come for so many sweeps. One with a failed call counts less.
IDLE_SWEEPS = 8


class Report(NamedTuple):
    study: str
    platform: str
    currency: str
    clips: int
    clips_complete: int
    raters: int
    careless: int
    careless_excluded: int
    honest_excluded: int
    left: int
    paid: int
    paid_for_no_work: int
    rejected: int
    held: int
    paid_twice: int
    honest_unpaid: int
    cost: int
    most_cost: int  # if everything that is held is paid
    budget: int
    calls: int
    failed_calls: int


def rehearse(
    study: Study,
    platform: str,
    *,
    careless: float = 0.15,
    leaving: float = 0.2,
    failing: float = 0.1,
    seed: int = 0,
    budget: int | None = None,
    progress: Progress = silent,
    **terms: Any,
) -> Report:
    """Run a copy of the study to its end with a simulated crowd. `terms` are those of a quote."""
    if not all(0 <= share <= MOST_SHARE for share in (careless, leaving, failing)):
        raise InputError(f"Each share must be from 0 to {MOST_SHARE}.")
    with on_sandbox(study, platform, budget=budget, **terms) as (sandbox, offer):
        sandbox.faults = random_faults(failing, seed)
        crowd = Crowd(sandbox, offer, careless=careless, leaving=leaving, seed=seed)
        run(crowd, progress)
    return report(crowd)


@contextmanager
def on_sandbox(
    study: Study, platform: str, *, port: int = 0, budget: int | None = None, **terms: Any
) -> Iterator[tuple[Sandbox, Offer]]:
    """A marked copy of the study, launched on a sandbox that lasts as long as the block."""
    launches.require_audio(study)
    with SANDBOXES[platform](port) as sandbox:
        sandbox.currency = terms.get("currency", sandbox.currency)
        copy = copy_study(study)
        try:
            quote = offers.quote(copy, platform, sandbox=sandbox.service(), **terms)
            ample = min(3 * quote.total, money.MOST)
            launch = offers.launch_paid(quote, ample if budget is None else budget)
        except InputError:
            copy.delete()
            raise
        try:
            yield sandbox, launch.offer
        finally:
            launches.set_state(launch, Launch.State.STOPPED)
            sandbox.faults = random_faults(0)
            for _ in range(3):  # to pause, to end, and to see it ended
                sweeps.sweep(launch.offer)


def copy_study(study: Study) -> Study:
    """The rules, the clips with audio and the lab's ratings, but nothing from any crowd."""
    kept = [field.name for field in Study._meta.fields if field.editable and not field.primary_key]
    with transaction.atomic():
        names = (f"{study.name[:60]}-rehearsal-{number}" for number in count(1))
        name = next(name for name in names if not Study.objects.filter(name=name).exists())
        rules = {field: getattr(study, field) for field in kept}
        # Simulated ratings have nothing to do with the audio, so no model could place extra ones.
        rules |= {"name": name, "extra_ratings": 0}
        copy = Study.objects.create(**rules, simulated=True, revision=1)
        clips = study.clips.exclude(digest="").order_by("pk").values_list(*CLIP_COLUMNS)
        bulk.insert(Clip, CLIP_COLUMNS, clips, study_id=copy.pk)
        _copy_lab_ratings(study, copy)
        dealing.recount(copy.clips.all())
    review.review_study(copy)
    return copy


def run(crowd: Crowd, progress: Progress = silent) -> None:
    """Let the crowd work and the sweeps run in turn, until nothing more happens."""
    offer, study, idle = crowd.offer, crowd.offer.launch.study, 0.0
    total = study.clips.count() * study.raters_per_clip
    while idle < IDLE_SWEEPS:
        idle = 0 if crowd.work() else idle + (0.1 if offer.problem else 1)
        sweeps.sweep(offer)
        review.review_study(study)
        done = min(Rating.objects.crowd().accepted().filter(rater__study=study).count(), total)
        progress("Simulated ratings", done, total)
        unsettled = offer.payments.filter(state__in=[Payment.State.WAITING, *Payment.DUE])
        if idle and not (offer.problem or unsettled.exists() or _lacking(study)):
            return


def report(crowd: Crowd) -> Report:
    """Money is counted from the sandbox's own ledger, not from our rows."""
    sandbox, offer, study = crowd.sandbox, crowd.offer, crowd.offer.launch.study
    raters = study.raters.filter(route=offer.launch.platform, excluded=True)
    excluded = set(raters.values_list("external_id", flat=True))
    finishers = {work.worker for work in crowd.finished}
    paid = [entry.work for entry in sandbox.ledger if not entry.is_bonus]
    unpaid = set(crowd.finished) - set(paid)
    held = offer.payments.filter(state=Payment.State.HELD).count()
    return Report(
        study=study.name,
        platform=offer.launch.platform,
        currency=offer.currency,
        clips=study.clips.count(),
        clips_complete=study.clips.count() - _lacking(study),
        raters=len(finishers),
        careless=len(finishers & crowd.careless.keys()),
        careless_excluded=len(excluded & crowd.careless.keys()),
        honest_excluded=len(excluded - crowd.careless.keys()),
        left=crowd.left,
        paid=len(set(paid)),
        paid_for_no_work=len(set(paid) - set(crowd.finished)),
        rejected=offer.payments.filter(state=Payment.State.REJECTED).count(),
        held=held,
        paid_twice=len(paid) - len(set(paid)),
        honest_unpaid=sum(work.worker not in crowd.careless for work in unpaid),
        cost=sandbox.spent,
        most_cost=sandbox.spent + held * offer.place_cost,
        budget=offer.budget,
        calls=sandbox.calls.total(),
        failed_calls=sandbox.failed_calls,
    )


def _lacking(study: Study) -> int:
    return study.clips.filter(accepted__lt=study.raters_per_clip).count()


def _copy_lab_ratings(study: Study, copy: Study) -> None:
    clips = dict(copy.clips.values_list("filename", "pk"))
    for rater in study.raters.filter(route=Rater.Route.LAB):
        twin = copy.raters.create(
            route=rater.route, external_id=rater.external_id, simulated=rater.simulated
        )
        given = (
            Rating.objects.accepted().filter(rater=rater).values_list("clip__filename", "scores")
        )
        rows = [(clips[filename], scores) for filename, scores in given if filename in clips]
        bulk.insert(Rating, ("clip_id", "scores"), rows, rater_id=twin.pk)
