"""How the background tasks are doing."""

from django.db import models


class Heartbeat(models.Model):
    """When a task last ran."""

    # Not after every run, so that an idle site leaves its disk alone.
    NOTED_EVERY_SECONDS = 30

    task = models.CharField(max_length=100, primary_key=True)
    finished_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.task


class TaskFailure(models.Model):
    """Why a task's latest run failed: for one study or, with none, as a whole."""

    task = models.CharField(max_length=100)
    study = models.ForeignKey("Study", models.CASCADE, null=True, related_name="task_failures")
    message = models.TextField()

    def __str__(self) -> str:
        name = self.task.rpartition(".")[2].replace("_", " ")
        return f"The background task “{name}” failed, and is being tried again. {self.message}"
