"""Imports, and what each of them said, so that any one can be taken back.

A clip or an imported rating is whatever the newest import to mention it made of it. Undoing an
import removes its say, and the others' is applied again.
"""

from typing import TypedDict

from django.conf import settings
from django.db import models


class Import(models.Model):
    class Kind(models.TextChoices):
        CLIPS = "clips"
        RATINGS = "ratings"

    study = models.ForeignKey("Study", models.CASCADE, related_name="imports")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=300, blank=True, help_text="Of the file or folder.")
    folder = models.CharField(
        max_length=16, blank=True, help_text="A hash of where the file lay. Empty for an upload."
    )
    lab = models.BooleanField(default=False)
    added = models.PositiveIntegerField(default=0)
    updated = models.PositiveIntegerField(default=0)
    removed = models.PositiveIntegerField(default=0)
    unchanged = models.PositiveIntegerField(default=0)
    made_at = models.DateTimeField(auto_now_add=True)
    undone_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"import {self.pk} ({self.name})" if self.name else f"import {self.pk}"


class ClipValues(TypedDict, total=False):
    """The fields of a clip that an import gave."""

    filename: str
    path: str
    fold: int | None
    target: int | None
    category: str
    folder_class: str  # the category, unless the clip has one already
    source: str
    split: str
    digest: str
    duration_ms: int
    details: dict[str, str]


class ClipVersion(models.Model):
    """What one import said of a clip. A clip that only one import has mentioned needs none."""

    clip = models.ForeignKey("Clip", models.CASCADE, related_name="versions")
    imported_by = models.ForeignKey(
        Import,
        models.CASCADE,
        null=True,
        related_name="clip_versions",
        help_text="None for values that came by no import.",
    )
    values: "models.JSONField[ClipValues, ClipValues]" = models.JSONField()

    def __str__(self) -> str:
        return f"Clip version {self.pk}"


class RatingVersion(models.Model):
    """A rating as it was before a later import, or an import's word that the rating is gone."""

    clip = models.ForeignKey("Clip", models.CASCADE, related_name="rating_versions")
    imported_by = models.ForeignKey(
        Import, models.CASCADE, null=True, related_name="rating_versions"
    )
    # The rater goes by name, because their row is deleted with their last rating.
    lab = models.BooleanField()
    rater = models.CharField(max_length=200)
    simulated = models.BooleanField(default=False)
    # The rows' IDs, so that what comes back has its pseudonym and its place in exports.
    rater_number = models.BigIntegerField(null=True)
    rating_number = models.BigIntegerField(null=True)
    scores = models.CharField(max_length=100, blank=True, help_text="Empty if the rating is gone.")
    rejected = models.BooleanField(default=False)
    details = models.JSONField(null=True)
    group = models.CharField(max_length=40, blank=True, default="", help_text="The rater's.")
    repeat = models.CharField(
        max_length=100, blank=True, default="", help_text="The scores of a second hearing."
    )

    def __str__(self) -> str:
        return f"Rating version {self.pk}"


class ErasedRater(models.Model):
    """Lets an import recognise someone who was erased, without keeping their ID."""

    study = models.ForeignKey("Study", models.CASCADE, related_name="erased")
    salt = models.CharField(max_length=32, help_text="The same throughout a study.")
    digest = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"Erased rater {self.pk}"
