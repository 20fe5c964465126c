"""Holding an assignment's clips, and giving them back."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from hits.db.locks import write_lock
from hits.models import Assignment, Rater, Rating, Study
from hits.workflows.studies import slots

Status = Assignment.Status

# Many who consent never rate, so until then a rater's clips go back after this much silence.
BEFORE_FIRST_RATING = timedelta(minutes=4)
# A lease runs this share longer than promised, so that most signs of life need no write.
SLACK = 1 / 30


def start(assignment: Assignment, address: str) -> None:
    assignment.status, assignment.address = Status.OPEN, address
    assignment.expires_at = _end(assignment.launch.study.lease_minutes)
    assignment.save()


def keep_alive(assignment_id: int, expires_at: datetime, lease_minutes: int) -> None:
    """See that a rater who has just shown a sign of life has a whole lease ahead of them."""
    if expires_at < timezone.now() + timedelta(minutes=lease_minutes):
        with write_lock():
            Assignment.objects.filter(pk=assignment_id).update(expires_at=_end(lease_minutes))


def renew(assignment: Assignment) -> None:
    if assignment.status == Status.OPEN:
        keep_alive(assignment.pk, assignment.expires_at, assignment.launch.study.lease_minutes)


def take_back(assignment: Assignment, address: str) -> None:
    """Open an expired assignment again. Clips that others took meanwhile get a rating to spare."""
    start(assignment, address)
    slots.recount_assignment(assignment.pk)


def expire() -> None:
    """Deal again the clips of everyone who has been quiet for too long."""
    now, held = timezone.now(), Assignment.objects.filter(status=Status.OPEN)
    scored = Rating.objects.filter(assignment=OuterRef("pk")).exclude(scores="")
    not_begun = ~Exists(scored) & ~Q(rater__route=Rater.Route.LAB)
    for study in Study.objects.filter(pk__in=held.values("launch__study")):
        # A lease ends its own length after the last sign of life, which is how that is known.
        quiet = Q(expires_at__lt=now + timedelta(minutes=study.lease_minutes) - BEFORE_FIRST_RATING)
        overdue = held.filter(Q(expires_at__lt=now) | (quiet & not_begun), launch__study=study)
        if overdue.exists():
            move(study, overdue, Status.EXPIRED)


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


def _end(lease_minutes: int) -> datetime:
    return timezone.now() + timedelta(minutes=lease_minutes) * (1 + SLACK)
