"""The background processes: a worker for each queue, and beat, which feeds them through Redis."""

import json
import logging
import os
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from celery import beat, signals
from django.conf import settings
from django.db import close_old_connections

from annotation_site.celery import SCHEDULE, app

logger = logging.getLogger(__name__)

# Raters come first. Reviews yield less than long jobs do, since raters wait for their locks.
NICENESS = {"jobs": 10, "experiments": 15}
USUAL_NICENESS = 5
LONGEST_TASK_SECONDS = 24 * 3600


def run_beat() -> None:
    os.nice(USUAL_NICENESS)
    app.start(["--quiet", "beat", "--scheduler", f"{__name__}:Scheduler"])


def run_worker(queue: str) -> None:
    # Celery would run Django's checks, which load every page and the whole API.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    app.loader.import_default_modules()
    os.nice(NICENESS.get(queue, USUAL_NICENESS))
    signals.task_prerun.connect(_before_task)
    signals.task_postrun.connect(_after_task)
    if settings.REDIS_URL:
        name = f"{queue}-{os.getpid()}@%h"
        alone = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.start(["--quiet", "worker", "--queues", queue, "--hostname", name, *alone])
    else:
        _sweep_forever(SCHEDULE[queue])


class Scheduler(beat.Scheduler):
    """Sends a task only if it is not waiting already, so a busy worker has no backlog."""

    @cached_property
    def redis(self) -> Any:
        from redis import Redis

        return Redis.from_url(settings.REDIS_URL, socket_timeout=5)

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        from redis import RedisError

        try:
            waiting = self.redis.lrange(entry.options["queue"], 0, -1)
        except RedisError as error:
            logger.warning("Background tasks are waiting for Redis: %s", error)
            return
        if all(json.loads(message)["headers"]["task"] != entry.task for message in waiting):
            super().apply_entry(entry, producer)
        _pulse(time.time())


def _sweep_forever(schedule: dict[str, float]) -> None:
    """Without a broker, run a queue's tasks here, on the schedule that beat would keep."""
    due = dict.fromkeys(schedule, time.monotonic())
    while True:
        task = min(due, key=due.__getitem__)
        time.sleep(max(due[task] - time.monotonic(), 0))
        app.tasks[task].apply()
        due[task] = time.monotonic() + schedule[task]


def _before_task(**kwargs: Any) -> None:
    close_old_connections()  # so that a connection which the database dropped is replaced
    _pulse(time.time() + LONGEST_TASK_SECONDS)


def _after_task(state: str, **kwargs: Any) -> None:
    _pulse(time.time() if state == "SUCCESS" else 0)


def _pulse(healthy_at: float) -> None:
    """Date the file that a container's health check looks at."""
    if path := os.environ.get("ACTIONVEC_PULSE"):
        with suppress(OSError):
            Path(path).touch()
            os.utime(path, (healthy_at, healthy_at))
