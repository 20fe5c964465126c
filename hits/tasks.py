"""Celery tasks. Each is a sweep: it finds what the rows say is due, and is safe to run twice."""

import logging
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from celery.signals import task_success
from django.db.models import F, Q
from django.utils import timezone

from annotation_site.celery import app
from hits.models import Assignment, Heartbeat, Job, Study
from hits.workflows.collecting import leases
from hits.workflows.jobs import runner
from hits.workflows.operations import erasure
from hits.workflows.recruiting import sweeps
from hits.workflows.results import agreement, extra_ratings, search
from hits.workflows.screening import review

T = TypeVar("T")

logger = logging.getLogger(__name__)

_noted_at: dict[str, float] = {}


@app.task
def expire_leases() -> None:
    leases.expire()


@app.task
def review_assignments() -> None:
    due = review.unreviewed(Assignment.objects.all())
    _each(
        Study.objects.filter(pk__in=due.values("launch__study")),
        lambda study: review.review_assignments(study, due.filter(launch__study=study)),
    )


@app.task
def review_studies() -> None:
    changed = Study.objects.filter(revision__gt=F("reviewed_revision"))
    _each(changed.filter(next_review_at__lte=timezone.now()), review.review_study)


@app.task
def measure_agreement() -> None:
    _each(_with_stale("agreement"), agreement.measure)


@app.task
def index_vectors() -> None:
    _each(_with_stale("vector_index"), search.build_index)


@app.task
def order_extra_ratings() -> None:
    extra_ratings.order_when_due()


@app.task
def run_quick_job() -> None:
    runner.run_next(Job.QUICK)


@app.task
def run_long_job() -> None:
    runner.run_next_apart(set(Job.Kind) - set(Job.QUICK))


@app.task
def recruit_and_pay() -> None:
    _each(sweeps.due(), sweeps.sweep)


@app.task
def finish_erasures() -> None:
    erasure.finish()


@task_success.connect
def note_sweep(sender: Any, **kwargs: Any) -> None:
    if time.time() - _noted_at.get(sender.name, 0) < Heartbeat.NOTED_EVERY_SECONDS:
        return
    _noted_at[sender.name] = time.time()
    Heartbeat.objects.bulk_create(
        [Heartbeat(task=sender.name)],
        update_conflicts=True,
        unique_fields=["task"],
        update_fields=["finished_at"],
    )


def _with_stale(figures: str) -> Iterable[Study]:
    """The studies that have been reviewed since these stored figures were made."""
    behind = Q((f"{figures}__revision__lt", F("reviewed_revision")))
    rested = Q((f"{figures}__next_at__lte", timezone.now()))
    return Study.objects.filter(Q((figures, None)) | behind & rested, reviewed_revision__gt=0)


def _each(studies: Iterable[T], work: Callable[[T], object]) -> None:
    """One study's trouble must not stop the others' work."""
    for study in studies:
        try:
            work(study)
        except Exception:
            logger.exception("Background work on %s failed, and will be tried again.", study)
