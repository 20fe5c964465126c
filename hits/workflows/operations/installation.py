"""Readying the database and the secret key, however many processes start at once."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from analysis.errors import InputError
from hits.db.locks import exclusive

# No model, since it belongs to the database server's set-up and not to the data.
KEY_TABLE = "actionvec_secret_key"


def prepare(migrate: bool = True) -> None:
    """Migrate if need be, and agree on a secret key with the database's other users."""
    executor = MigrationExecutor(connection)
    if migrate and executor.migration_plan(executor.loader.graph.leaf_nodes()):
        with exclusive("tables"):
            call_command("migrate", verbosity=0, skip_checks=True)
    if _shares_key():
        with exclusive("tables"), connection.cursor() as cursor:
            cursor.execute("SELECT to_regclass(%s)", [KEY_TABLE])
            if cursor.fetchone() == (None,):
                replace_key(settings.SECRET_KEY)
            cursor.execute(f"SELECT key FROM {KEY_TABLE}")
            _keep_key(cursor.fetchone()[0])


def key_is_configured() -> bool:
    return bool(os.environ.get("ACTIONVEC_SECRET_KEY"))


def replace_key(key: str) -> None:
    """Make this the generated key, of an installation that has none in its database yet."""
    if _shares_key():
        with connection.cursor() as cursor:
            cursor.execute(f"CREATE TABLE {KEY_TABLE} AS SELECT %s::text AS key", [key])
    _keep_key(key)


@contextmanager
def in_use() -> Iterator[None]:
    """Held by a server's processes, so that nothing is restored under them."""
    with (settings.HOME / "use.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError("A backup is being restored here. Wait until it is done.") from None
        yield


@contextmanager
def alone() -> Iterator[None]:
    """Refuse if a server is running, and keep any from starting."""
    running = InputError("A server is using this installation. Stop it first.")
    with exclusive("tables"), (settings.HOME / "use.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise running from None
        if connection.vendor == "postgresql" and _other_connections():
            raise running
        yield


def _other_connections() -> int:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'actionvec' "
            "AND datname = current_database() AND pid != pg_backend_pid()"
        )
        return cursor.fetchone()[0]


def _shares_key() -> bool:
    """Processes on one PostgreSQL may each have a home, and so a generated key, of their own."""
    return connection.vendor == "postgresql" and not key_is_configured()


def _keep_key(key: str) -> None:
    if key != settings.SECRET_KEY:
        draft = settings.HOME / "secret_key.new"
        draft.touch(mode=0o600)
        with draft.open("w") as file:
            file.write(key)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(settings.HOME / "secret_key")
        settings.SECRET_KEY = key
