"""The address at which people reach this site, and whether its background tasks are running."""

from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from hits.models import Heartbeat, Job, Launch

DEFAULT_URL = "http://127.0.0.1:8000"
# These belong to the machine and not to the data, so they are files that no backup holds.
SERVED_URL = settings.HOME / "url"
CHOSEN_URL = settings.HOME / "public-url"
LAST_BACKUP = settings.HOME / "last-backup"

SILENT_AFTER = timedelta(minutes=2)


def chosen_url() -> str:
    """The public address that an administrator has set, if any."""
    return _read(CHOSEN_URL)


def site_url() -> str:
    """The public address if there is one, else wherever `serve` last listened."""
    return settings.PUBLIC_URL or chosen_url() or _read(SERVED_URL) or DEFAULT_URL


def launch_url(launch: Launch) -> str:
    return f"{site_url()}/rate/{launch.code}/"


def background_stalled() -> bool:
    """Whether reviews have stopped, or a job is waiting for a worker that has nothing to do."""
    long_ago = timezone.now() - SILENT_AFTER
    reviews = Heartbeat.objects.filter(task="hits.tasks.review_assignments")
    if not reviews.filter(finished_at__gt=long_ago):
        return True
    for slow in (False, True):
        jobs = Job.objects.filter(slow=slow)
        waiting = jobs.filter(state__in=Job.UNDER_WAY, created_at__lt=long_ago)
        if waiting.exists() and not jobs.filter(alive_at__gt=long_ago).exists():
            return True
    return False


def _read(path: Path) -> str:
    return path.read_text() if path.exists() else ""
