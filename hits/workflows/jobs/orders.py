"""Ordering and cancelling jobs. Whatever can be refused at once is refused here."""

import json
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from analysis.errors import InputError
from hits.models import Job, Role, Study
from hits.workflows.jobs import files
from hits.workflows.jobs.registry import KINDS
from hits.workflows.studies.access import Actor

State = Job.State

MAX_UNDER_WAY = 20
REUSED_FOR = PREVIEWS_LAST = timedelta(days=1)


def visible(actor: Actor) -> QuerySet[Job]:
    """Newest first."""
    jobs = actor.study.jobs.all()
    for kind in () if actor.edits else KINDS.values():
        if kind.private or kind.private_if:
            jobs = jobs.exclude(kind.private_if or Q(), kind=kind.name)
    return jobs.select_related("user").order_by("-pk")


def listed(actor: Actor, page: str = "") -> QuerySet[Job]:
    """All, or those that are ordered from one page, without their results, which can be large."""
    kinds = [kind.name for kind in KINDS.values() if page in ("", kind.page)]
    return visible(actor).filter(kind__in=kinds).defer("result")


def order(actor: Actor, name: str, **values: Any) -> Job:
    """`values` are the options of this kind of job. A path's value is an upload, or several."""
    kind, study = KINDS[name], actor.study
    actor.require(kind.role)
    uploads = [(each, sent) for each in kind.uploads if (sent := values.pop(each.name, None))]
    # The files have no path until the job runs, so their option's name stands in for it.
    options = kind.options(**values, **{each.name: Path(each.name) for each, _ in uploads})
    if kind.check:
        kind.check(actor, options)
    stored = json.loads(json.dumps(asdict(options) | dict.fromkeys(e.name for e, _ in uploads)))

    jobs, under_way = study.jobs.filter(kind=name), Q(state__in=Job.UNDER_WAY, cancelling=False)
    if kind.reusable:
        files.delete_jobs(jobs.filter(created_at__lt=timezone.now() - REUSED_FOR))
    if not uploads:  # a second click is the same order
        usable = (
            under_way | Q(state=State.DONE)
            if kind.reusable and kind.reusable(options)
            else under_way
        )
        for job in jobs.filter(usable, revision=study.revision):
            if job.options == stored:
                return job
    if study.jobs.filter(under_way, user=actor.user).count() >= MAX_UNDER_WAY:
        raise InputError(f"You have {MAX_UNDER_WAY} jobs under way. Wait for one, or cancel one.")
    job = Job(
        study=study,
        user=actor.user,
        kind=name,
        slow=kind.slow,
        options=stored,
        revision=study.revision,
    )
    for each, sent in uploads:
        files.store_upload(job, each, sent)
    job.save()
    return job


def is_preview(job: Job) -> bool:
    """Whether this is a dry run that has ended, and whose uploads are still here."""
    is_over = job.state in (State.DONE, State.FAILED)
    return is_over and KINDS[job.kind].previews and bool(job.options.get("dry_run"))


def order_again(actor: Actor, job: Job, **changes: Any) -> Job:
    """Run a preview again on the same uploads, with other options or in earnest."""
    kind = KINDS[job.kind]
    actor.require(kind.role)
    if not is_preview(job):
        raise InputError(f"{job} is not a preview that has ended.")
    options = job.options | changes
    kind.options(**options | {name: Path(name) for name in job.uploads})
    # If someone else was first, theirs is the order that stands.
    Job.objects.filter(pk=job.pk, state=job.state, options__dry_run=True).update(
        state=State.WAITING, attempt=0, options=options, user=actor.user, error="", step="", done=0
    )
    job.refresh_from_db()
    return job


def discard(actor: Actor, job: Job) -> None:
    actor.require(KINDS[job.kind].role)
    if is_preview(job):
        files.delete_jobs(Job.objects.filter(pk=job.pk, state=job.state))


def clear_previews() -> None:
    """A file of ratings names its raters, so an upload that nobody stores is not kept for long."""
    ended = Job.objects.filter(state__in=[State.DONE, State.FAILED], options__dry_run=True)
    files.delete_jobs(ended.filter(alive_at__lt=timezone.now() - PREVIEWS_LAST))


def order_once(study: Study, name: str) -> None:
    """For a task: order the job unless it is under way, or was tried on the study as it is."""
    tried = Q(state__in=Job.UNDER_WAY) | Q(revision=study.revision)
    if not study.jobs.filter(tried, kind=name).exists():
        order(Actor(study, automatic=True), name)


def cancel(actor: Actor, job: Job) -> None:
    """A running job stops at its next step. Anyone may cancel a job of their own."""
    if job.user != actor.user:
        actor.require(Role.EDITOR)
    this = Job.objects.filter(pk=job.pk)
    if this.filter(state=State.WAITING).update(state=State.CANCELLED):
        files.delete_uploads(job)
    this.filter(state=State.RUNNING).update(cancelling=True)
    job.refresh_from_db()
