"""A study's log."""

from django.conf import settings
from django.db import models


class AuditEntry(models.Model):
    """Who did what. Its words are for people to read, so no code may depend on them."""

    study = models.ForeignKey("Study", models.CASCADE, related_name="audit_entries")
    rater = models.ForeignKey("Rater", models.SET_NULL, null=True, related_name="audit_entries")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    automatic = models.BooleanField(
        default=False, help_text="Made by a task. With neither this nor a user, by a command."
    )
    verb = models.CharField(max_length=40)
    note = models.TextField(blank=True)
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.verb} {self.rater or self.study}"

    @property
    def by(self) -> str:
        if self.user:
            return self.user.username
        return "Automatic review" if self.automatic else "Command line"
