"""Assignments and the ratings in them."""

import secrets
import time
from typing import Self, TypedDict

from django.db import models
from django.db.models import Case, Q, Value, When
from django.utils import timezone

from analysis.scores import UNSCORED
from hits.models.raters import Rater


def new_token() -> str:
    return secrets.token_hex(16)


def ticks() -> float:
    return time.monotonic()


class AttentionCheck(TypedDict):
    after: int  # how many clips come before it
    wanted: int  # the score that the rater is told to choose
    answer: int | None


class Assignment(models.Model):
    class Status(models.TextChoices):
        OPEN = "open"
        EXPIRED = "expired"  # its clips went back, but it can still be finished
        SUBMITTED = "submitted"  # finished here; the platform has yet to vouch for the rater
        FINISHED = "finished"
        VOID = "void"  # it will never count

    UNDER_WAY = (Status.OPEN, Status.EXPIRED)

    launch = models.ForeignKey("Launch", models.CASCADE, related_name="assignments")
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="assignments")
    token = models.CharField(max_length=32, unique=True, default=new_token)
    ticket = models.CharField(max_length=64, blank=True, help_text="The platform's ID for it.")
    arrival = models.CharField(
        max_length=16, blank=True, help_text="A hash of the request that it was dealt for."
    )
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    address = models.CharField(max_length=16, blank=True, help_text="A keyed hash, while open.")

    # Starting is what the consent and eligibility answers allow, so this is also their time.
    started_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True, blank=True)
    # The same two moments on the machine's monotonic clock, which nobody can set.
    started_tick = models.FloatField(null=True, default=ticks)
    finished_tick = models.FloatField(null=True, blank=True)
    reviewed = models.BooleanField(default=False)
    attention: "models.JSONField[list[AttentionCheck], list[AttentionCheck]]" = models.JSONField(
        default=list
    )

    class Meta:
        constraints = [
            # MTurk gives a returned ticket to the next worker, so a ticket alone names nothing.
            models.UniqueConstraint(
                fields=["launch", "rater", "ticket"],
                condition=~Q(ticket=""),
                name="one_assignment_per_ticket",
            )
        ]
        indexes = [
            models.Index(fields=["address"], condition=Q(address__gt=""), name="held_by_address"),
            models.Index(fields=["status", "reviewed"], name="assignments_due"),
        ]

    def __str__(self) -> str:
        return f"Assignment {self.pk}"


FINISHED = Q(assignment=None) | Q(assignment__status=Assignment.Status.FINISHED) | Q(redealt=True)
WHOLE = ~Q(scores__contains=UNSCORED)
IN_HAND = Q(assignment__status__in=[Assignment.Status.OPEN, Assignment.Status.SUBMITTED])
SCREENED = Q(rater__excluded=False, rejected=False)


class RatingQuerySet(models.QuerySet["Rating"]):
    def regular(self) -> Self:
        return self.filter(kind=Rating.Kind.REGULAR)

    def lab(self) -> Self:
        return self.regular().filter(rater__route=Rater.Route.LAB)

    def crowd(self) -> Self:
        return self.regular().exclude(rater__route=Rater.Route.LAB)

    def finished(self) -> Self:
        return self.filter(FINISHED)

    def accepted(self) -> Self:
        return self.filter(FINISHED, SCREENED)

    def whole(self) -> Self:
        """Without those that were made under another list, and lack some of the actions."""
        return self.filter(WHOLE)

    def holding_slots(self) -> Self:
        """Whole crowd ratings that are accepted, or on their way to it."""
        return self.crowd().filter(FINISHED | IN_HAND, SCREENED, WHOLE)

    def with_status(self) -> Self:
        return self.annotate(
            status=Case(
                When(~SCREENED, then=Value("excluded")),
                When(FINISHED, then=Value("accepted")),
                default=Value("unfinished"),
            )
        )


class Rating(models.Model):
    """One rater's scores for one clip. The row exists, unscored, from when the clip is dealt."""

    class Kind(models.TextChoices):
        REGULAR = "regular"
        GOLD = "gold"
        PRACTICE = "practice"
        REPEAT = "repeat"  # a second hearing, for test-retest reliability alone

    clip = models.ForeignKey("Clip", models.CASCADE, related_name="ratings", db_index=False)
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="ratings")
    assignment = models.ForeignKey(
        Assignment,
        models.CASCADE,
        null=True,
        related_name="ratings",
        db_index=False,
        help_text="None if imported.",
    )
    position = models.PositiveSmallIntegerField(null=True)
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.REGULAR)
    scores = models.CharField(max_length=100, blank=True, help_text="See analysis.scores.")
    listened_ms = models.PositiveIntegerField(null=True)
    response_ms = models.PositiveIntegerField(null=True, help_text="How long the clip was shown.")
    plays = models.PositiveSmallIntegerField(null=True)
    rest_zero = models.BooleanField(null=True, help_text='Whether "Rate the rest 0" was used.')
    revision = models.PositiveIntegerField(default=0, help_text="Rises with each change of scores.")
    rejected = models.BooleanField(default=False, help_text="By the file that it came from.")
    redealt = models.BooleanField(
        default=False, help_text="Dealt to have its gaps filled in. It counts meanwhile."
    )
    details = models.JSONField(null=True, blank=True, help_text="That file's further columns.")
    # The newest import to mention it. An index would slow the saving of every live rating.
    imported_by = models.ForeignKey(
        "Import", models.DO_NOTHING, null=True, blank=True, related_name="+", db_index=False
    )

    objects = RatingQuerySet.as_manager()

    class Meta:
        constraints = [
            # A clip that someone met as gold or practice may still need their rating.
            models.UniqueConstraint(
                fields=["clip", "rater", "kind"], name="one_rating_per_clip_and_rater"
            ),
            models.UniqueConstraint(
                fields=["assignment", "position"], name="one_rating_per_position"
            ),
        ]

    def __str__(self) -> str:
        return f"Rating {self.pk}"
