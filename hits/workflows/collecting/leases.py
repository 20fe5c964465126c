"""Holding an assignment's clips, and giving them back."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from hits.models import Assignment, Study
from hits.workflows.studies import slots

Status = Assignment.Status


def start(assignment: Assignment, address: str) -> None:
    assignment.status, assignment.address = Status.OPEN, address
    assignment.expires_at = timezone.now() + timedelta(
        minutes=assignment.launch.study.lease_minutes
    )
    assignment.save()


def keep_alive(assignment_id: int, expires_at: datetime, lease_minutes: int) -> None:
    """Renew the lease of a rater who is still at work, once half of it has gone."""
    now, length = timezone.now(), timedelta(minutes=lease_minutes)
    if expires_at - now < length / 2:
        Assignment.objects.filter(pk=assignment_id).update(expires_at=now + length)


def reopen(assignment: Assignment, address: str) -> None:
    """Let a returning rater carry on, without the unrated clips that have gone to others.

    If they had rated nothing, empty the assignment instead, and leave it expired.
    """
    if not assignment.ratings.exclude(scores="").exists():
        assignment.ratings.all().delete()
        return
    if not assignment.rater.is_lab:
        assignment.ratings.regular().filter(scores="", clip__open_slots=0).delete()
    start(assignment, address)
    slots.recount_assignment(assignment.pk)


def expire() -> None:
    """Deal again the clips of everyone whose lease has run out."""
    overdue = Assignment.objects.filter(status=Status.OPEN, expires_at__lt=timezone.now())
    for study in Study.objects.filter(pk__in=overdue.values("launch__study")):
        move(study, overdue.filter(launch__study=study), Status.EXPIRED)


def move(study: Study, assignments: QuerySet[Assignment], status: Status, **also: Any) -> int:
    """End the assignments' leases with a new status, and bring their clips' slots into line."""
    with study.locked():
        ids = list(assignments.values_list("pk", flat=True))
        if ids:
            Assignment.objects.filter(pk__in=ids).update(status=status, address="", **also)
            for assignment in ids:
                slots.recount_assignment(assignment)
            if status != Status.EXPIRED:
                study.revise()
    return len(ids)
