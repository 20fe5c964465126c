"""Taking turns among processes, on this machine or others."""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from zlib import crc32

from django.conf import settings
from django.db import connection

# PostgreSQL's functions that take and give back each kind of lock.
ADVISORY = {
    fcntl.LOCK_EX: ("pg_advisory_lock", "pg_advisory_unlock"),
    fcntl.LOCK_SH: ("pg_advisory_lock_shared", "pg_advisory_unlock_shared"),
    fcntl.LOCK_EX | fcntl.LOCK_NB: ("pg_try_advisory_lock", "pg_advisory_unlock"),
}


def exclusive(name: str, number: int = 0) -> AbstractContextManager[bool]:
    """A lock that holds no transaction open, and that dies with its process."""
    return _lock(name, number, fcntl.LOCK_EX)


def shared(name: str) -> AbstractContextManager[bool]:
    """Many can hold this at once, and they keep out whoever wants it exclusively."""
    return _lock(name, 0, fcntl.LOCK_SH)


def exclusive_if_free(name: str) -> AbstractContextManager[bool]:
    """This never waits, and gives False if someone else holds the lock."""
    return _lock(name, 0, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def _lock(name: str, number: int, mode: int) -> Iterator[bool]:
    if connection.vendor == "sqlite":
        with (settings.HOME / f"{name}-{number}.lock").open("ab", buffering=0) as lock:
            held = False
            with suppress(BlockingIOError):
                fcntl.flock(lock, mode)
                held = True
            yield held
        return
    key = number << 32 | crc32(name.encode())
    take, give_back = ADVISORY[mode]
    with connection.cursor() as cursor:
        held = cursor.execute(f"SELECT {take}(%s)", [key]).fetchone() != (False,)
        try:
            yield held
        finally:
            if held:
                cursor.execute(f"SELECT {give_back}(%s)", [key])


def write_lock() -> AbstractContextManager[object]:
    """Queue for SQLite's one writer, before a transaction on the rater's path.

    Left alone, SQLite's writers sleep and try again, so an unlucky rater waits several times as
    long as the rest. Inside a transaction we are the writer already, and must not queue behind
    someone who is waiting for us.
    """
    queues = connection.vendor == "sqlite" and not connection.in_atomic_block
    return exclusive("write") if queues else nullcontext()
