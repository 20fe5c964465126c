"""The routes by which raters reach a study."""

import secrets

from django.db import models


def new_code() -> str:
    """Unguessable, and free of punctuation that mail programs and shells would split it at."""
    return secrets.token_hex(12)


class Launch(models.Model):
    class Platform(models.TextChoices):
        LINK = "link"
        LAB = "lab"
        PROLIFIC = "prolific"
        MTURK = "mturk", "MTurk"

    class State(models.TextChoices):
        ACTIVE = "active"
        PAUSED = "paused"
        STOPPED = "stopped"

    study = models.ForeignKey("Study", models.CASCADE, related_name="launches")
    platform = models.CharField(max_length=10, choices=Platform)
    code = models.CharField(max_length=24, unique=True, default=new_code)
    state = models.CharField(max_length=10, choices=State, default=State.ACTIVE)
    rater = models.ForeignKey(
        "Rater", models.CASCADE, null=True, blank=True, help_text="Whose private lab link it is."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "launches"

    def __str__(self) -> str:
        return f"{self.get_platform_display()} launch of {self.study}"

    @property
    def is_paid(self) -> bool:
        return self.platform not in (self.Platform.LINK, self.Platform.LAB)
