"""Taking turns among processes, on this machine or others."""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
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


def write_lock() -> AbstractContextManager[None]:
    """Queue for SQLite's one writer, before a transaction on the rater's path.

    Left alone, SQLite's writers sleep and try again, so an unlucky rater waits several times as
    long as the rest. Inside a transaction we are the writer already, and must not queue behind
    someone who is waiting for us.
    """
    queues = connection.vendor == "sqlite" and not connection.in_atomic_block
    return exclusive("write") if queues else nullcontext()
