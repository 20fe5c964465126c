"""Taking turns among processes, on this machine or others."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from zlib import crc32

from django.conf import settings
from django.db import connection


@contextmanager
def exclusive(name: str, number: int = 0) -> Iterator[None]:
    """A lock that holds no transaction open, and that dies with its process."""
    if connection.vendor == "sqlite":
        with (settings.HOME / f"{name}-{number}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    key = number << 32 | crc32(name.encode())
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [key])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [key])
