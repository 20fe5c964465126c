"""Work that is too heavy for a web request."""

import secrets

from django.conf import settings
from django.db import models


def new_folder() -> str:
    return f"jobs/{secrets.token_hex(12)}"


class Job(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNDER_WAY = (State.WAITING, State.RUNNING)

    study = models.ForeignKey("Study", models.CASCADE, related_name="jobs")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    kind = models.CharField(max_length=30, help_text="Its name in the registry of jobs.")
    slow = models.BooleanField(default=False, help_text="Slow jobs have a queue of their own.")
    options = models.JSONField(default=dict, help_text="The fields of its kind's Options.")
    revision = models.PositiveIntegerField(help_text="The study's, when the job was ordered.")
    created_at = models.DateTimeField(auto_now_add=True)

    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    attempt = models.PositiveSmallIntegerField(default=0)
    alive_at = models.DateTimeField(null=True, help_text="When a worker last reported on it.")
    cancelling = models.BooleanField(default=False)
    step = models.CharField(max_length=200, blank=True)
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    error = models.TextField(blank=True)

    folder = models.CharField(max_length=40, default=new_folder, help_text="In default storage.")
    uploads = models.JSONField(default=dict, help_text="The name of the file given for each field.")
    files = models.JSONField(default=list, help_text="The names of the files that it made.")
    result = models.JSONField(default=dict, help_text="What its kind's handler returned.")

    def __str__(self) -> str:
        return f"Job {self.pk}"

    @property
    def under_way(self) -> bool:
        return self.state in self.UNDER_WAY
