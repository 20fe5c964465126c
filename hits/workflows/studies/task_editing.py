"""Saving a task that was edited on a page, while colleagues may have been editing it too."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import asdict, replace

from analysis.tasks import Task
from analysis.tasks.files import BESIDE, TaskFile
from hits.models import Study
from hits.workflows.studies import setup
from hits.workflows.studies.access import Actor

# These lock with the first rating. The rest of a task is words, which can always change.
ASKED = ("blocks", "questions", "repeats")


def parts_of(task: Task, beside: Mapping[str, str]) -> dict[str, Any]:
    """What a task file holds, by its top-level keys. Each is edited, and can clash, on its own."""
    return asdict(task) | dict(beside)


def split(parts: Mapping[str, Any]) -> TaskFile:
    task = Task(**{name: value for name, value in parts.items() if name not in BESIDE})
    return TaskFile(task, {name: parts[name] for name in BESIDE})


def stored_parts(study: Study) -> dict[str, Any]:
    return parts_of(study.task, {name: getattr(study, name) for name in BESIDE})


def save_edits(actor: Actor, seen: Mapping[str, Any], sent: Mapping[str, Any]) -> list[str]:
    """Save the parts that differ from what the page showed, and leave the rest as they are now."""
    study = actor.study
    edited = {name: value for name, value in sent.items() if value != seen[name]}
    with study.locked():
        study.refresh_from_db()
        now = stored_parts(study)
        if clashes := [name for name in edited if now[name] not in (seen[name], edited[name])]:
            raise setup.StaleError(clashes)
        beside = {name: edited.pop(name) for name in BESIDE if name in edited}
        return setup.change_study(actor, task=replace(study.task, **edited), **beside)
