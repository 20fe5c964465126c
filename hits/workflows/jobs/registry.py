"""The kinds of job. Each entry gives a kind its console route, its API endpoint and its queue."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_type_hints

from django.db.models import Q

from analysis.progress import Progress
from hits.models import Role
from hits.workflows.options import Option, Options, declared
from hits.workflows.studies.access import Actor


class Workspace(NamedTuple):
    results: Path  # whatever is written here becomes the job's files
    progress: Progress


Handler = TypeVar("Handler", bound=Callable[[Actor, Any, Workspace], Mapping[str, object]])


@dataclass(frozen=True)
class JobKind:
    name: str
    label: str
    run: Callable[[Actor, Any, Workspace], Mapping[str, object]]
    options: type[Options]
    page: str  # the name of the console's page that it is ordered from
    path: str = ""  # in the API, below the study; none if it needs no endpoint of its own
    role: Role = Role.EDITOR  # who may order it
    check: Callable[[Actor, Any], object] | None = None  # refuses at once what is bound to fail
    slow: bool = True  # it may run for hours, so it must not hold up downloads
    private: bool = False  # its errors can quote raters' IDs, so viewers do not see it
    private_if: Q | None = None  # viewers do not see those of its jobs that match
    holds_ratings: bool = False  # erasing a rater deletes it
    learns_ratings: bool = False  # it holds each clip's vector, so erasing a rater deletes it too
    previews: bool = False  # a dry run keeps its uploads for a day, so that they can be stored
    # Whether an earlier job's files will do, if the study has not changed. Such jobs are kept
    # for a day.
    reusable: Callable[[Any], bool] | None = None

    @property
    def uploads(self) -> list[Option]:
        return [each for each in declared(self.options) if each.upload]


KINDS: dict[str, JobKind] = {}


def job_kind(name: str, label: str, **traits: Any) -> Callable[[Handler], Handler]:
    """Register a handler, with the traits of `JobKind`.

    The type of its `options` declares what the job takes, and its return type the job's result.
    Its docstring describes the endpoint. An interrupted job starts again, so it must be safe to
    repeat.
    """

    def register(run: Handler) -> Handler:
        KINDS[name] = JobKind(name, label, run, get_type_hints(run)["options"], **traits)
        return run

    return register
