"""Clearing deleted text out of SQLite's files, where it would otherwise lie in unused space."""

from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import OperationalError, connection, transaction


def request() -> None:
    """Scrub once the caller's transaction is committed. If that fails, a task tries again."""
    if connection.vendor == "sqlite":
        _marker().touch()
        transaction.on_commit(scrub_if_due)


def scrub_if_due() -> None:
    if not _marker().exists() or connection.in_atomic_block:
        return
    with suppress(OperationalError):  # someone is writing for longer than we wait
        if _empty_the_log():
            with connection.cursor() as cursor:
                cursor.execute("VACUUM")
            if _empty_the_log():
                _marker().unlink(missing_ok=True)


def _empty_the_log() -> bool:
    """False if a long reader, such as a backup, still needs it."""
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA busy_timeout")
        (patience,) = cursor.fetchone()
        # Raters cannot save while this waits for readers.
        cursor.execute("PRAGMA busy_timeout = 2000")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return not cursor.fetchone()[0]
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {patience}")


def _marker() -> Path:
    return settings.HOME / "scrub-due"
