"""Sharing SQLite's one writer among many raters. PostgreSQL does all this by itself."""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from django.db import connections


class Flusher:
    """One flush covers every commit made before it began, so waiting threads share the next."""

    def __init__(self) -> None:
        self.clock, self.lock = count(1), threading.Lock()
        self.flushed_until = 0

    def flush(self, descriptor: int) -> None:
        committed = next(self.clock)
        with self.lock:
            if self.flushed_until < committed:
                began = next(self.clock)
                getattr(os, "fdatasync", os.fsync)(descriptor)
                self.flushed_until = began


_flusher = Flusher()


@contextmanager
def write_lock() -> Iterator[None]:
    """Queue for the writer. What the block commits is on disk when the block ends.

    Left alone, SQLite's writers poll for their turn, and keep it while the disk confirms each
    commit. Here they queue on the log file and confirm it after their turn, many at a time.
    """
    connection = connections["default"]
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    with (
        connection.cursor() as cursor,
        Path(f"{connection.settings_dict['NAME']}-wal").open("rb", buffering=0) as log,
    ):
        cursor.execute("PRAGMA synchronous=NORMAL")
        fcntl.flock(log, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(log, fcntl.LOCK_UN)
            cursor.execute("PRAGMA synchronous=FULL")
        _flusher.flush(log.fileno())
