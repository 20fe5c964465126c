"""Recording how the background tasks are doing, so that the console can say."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TypeVar

from django.db import DatabaseError, InterfaceError

from analysis.errors import InputError
from hits.models import Heartbeat, Offer, Study, TaskFailure

Row = TypeVar("Row", Study, Offer)

logger = logging.getLogger(__name__)

_noted_at: dict[str, float] = {}


class StudiesFailedError(Exception):
    """Its one argument maps the ID of each study that failed to the error."""


def for_each(rows: Iterable[Row], work: Callable[[Row], object]) -> None:
    """Fail only at the end, since one study's trouble must not stop the others' work."""
    errors = {}
    for row in rows:
        try:
            work(row)
        except Exception as error:
            logger.exception("Background work on %s failed, and will be tried again.", row)
            errors[row.pk if isinstance(row, Study) else row.launch.study_id] = error
    if errors:
        raise StudiesFailedError(errors)


@contextmanager
def recorded(task: str) -> Iterator[None]:
    errors: Mapping[int | None, Exception] = {}
    try:
        yield
    except Exception as error:
        errors = error.args[0] if isinstance(error, StudiesFailedError) else {None: error}
        raise
    finally:
        with suppress(DatabaseError, InterfaceError):  # the console is down with the database
            _record(task, errors)


def _record(task: str, errors: Mapping[int | None, Exception]) -> None:
    """Write only what has changed, so that an idle site leaves its disk alone."""
    messages = {
        study: str(error) if isinstance(error, InputError) else "The server's log says why."
        for study, error in errors.items()
    }
    failures = TaskFailure.objects.filter(task=task)
    if messages != dict(failures.values_list("study", "message")):
        failures.delete()
        for study, message in messages.items():
            TaskFailure.objects.create(task=task, study_id=study, message=message)
    if time.time() - _noted_at.get(task, 0) >= Heartbeat.NOTED_EVERY_SECONDS:
        _noted_at[task] = time.time()
        Heartbeat(task=task).save()
