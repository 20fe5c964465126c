"""The page on which a study's task is edited, its live preview, and its file."""

import json
from contextlib import suppress
from copy import copy
from typing import Any, BinaryIO, cast

from django.contrib import messages
from django.core.files import File
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from msgspec import to_builtins

from analysis.errors import InputError
from analysis.tasks.checking import check_task
from analysis.tasks.files import BESIDE, TaskFile, read_task, write_task
from hits.models import Role, Study
from hits.web import rating
from hits.web.console.base import READ, WRITE, Request, posted, show, study_view
from hits.web.console.forms import STARTS
from hits.web.console.task_editor import Editor
from hits.workflows.studies import setup, task_editing
from hits.workflows.studies.access import Actor

SCREENS = {
    "clip": "The rating form",
    "consent": "Consent",
    "eligibility": "Eligibility",
    "questions": "Questions",
    "instructions": "Instructions",
    "ending": "The end",
}


@study_view(Role.VIEWER, *READ, *WRITE, files=True)
def edit(request: Request, actor: Actor) -> HttpResponse:
    study, sent = actor.study, request.POST
    if request.method == "POST":
        actor.require(Role.EDITOR)
    seen, locked = _seen(request, study), setup.locked_fields(study).get("task")
    editor, notice = Editor(seen, posted(request)), ""
    try:
        if "download" in request.GET:
            if parts := editor.read() if sent else seen:
                return _download(study, task_editing.split(parts))
        elif "rearrange" in sent:
            editor.rearrange(sent["rearrange"])
        elif "start" in sent:
            editor = Editor(_loaded(request, seen, locked))
            messages.info(request, "It has been loaded here. Nothing changes until you save.")
        elif sent and (parts := editor.read()):
            if task_editing.save_edits(actor, seen, parts):
                messages.success(request, "The task has been saved.")
            else:
                messages.info(request, "That changes nothing.")
            return redirect("task", study)
    except setup.StaleError as error:
        # Only the clashing parts now count as seen, so that nothing else of theirs is undone.
        seen |= {name: task_editing.stored_parts(study)[name] for name in error.rules}
        notice = (
            f"{error} They changed the {' and the '.join(error.rules)}: open this page in another "
            "tab to see how. Save again to replace their version with yours."
        )
    except InputError as error:
        notice = f"Nothing was saved. {error}"
    return show(
        request,
        actor,
        "task",
        section="rules",
        editor=editor,
        notice=notice,
        problems=editor.problems() if "rearrange" not in sent else [],
        seen=json.dumps(to_builtins(seen)),
        locked=locked,
        is_loaded="start" in sent or "rearrange" in sent,
        starts=STARTS,
        screens=SCREENS,
    )


@study_view(Role.VIEWER, *READ, *WRITE)
def preview(request: Request, actor: Actor) -> HttpResponse:
    """One screen of the task as the editor has it now, or else what is wrong with that."""
    study = copy(actor.study)
    if request.method == "POST":
        actor.require(Role.EDITOR)
        editor = Editor(_seen(request, study), request.POST)
        if not (parts := editor.read()):
            return JsonResponse({"problems": [text for text, _ in editor.problems()]}, status=400)
        study.task = task_editing.split(parts).task
        study.title, study.consent = parts["title"], parts["consent"]
    screen = request.GET.get("screen", "")
    return rating.preview(request, study, [], screen if screen in SCREENS else "clip")


def _seen(request: Request, study: Study) -> dict[str, Any]:
    """The task as the page that was sent first showed it."""
    with suppress(KeyError, TypeError, ValueError):
        shown = dict(json.loads(request.POST["seen"]))
        beside = {name: str(shown.pop(name)) for name in BESIDE}
        return task_editing.parts_of(check_task(shown), beside)
    return task_editing.stored_parts(study)


def _loaded(request: Request, seen: dict[str, Any], locked: str | None) -> dict[str, Any]:
    """A preset's parts or an uploaded file's. Where it has no title or consent form, ours stay."""
    upload: Any = request.FILES.get("file")
    if request.POST["start"] in STARTS:
        found = read_task(request.POST["start"])
    elif upload:
        with upload.path.open("rb") as file:
            found = read_task(cast(BinaryIO, File(file, upload.name)))
    else:
        raise InputError("Choose a task file first.")
    typed = {name: request.POST[name] for name in BESIDE if name in request.POST}
    parts = seen | typed | task_editing.parts_of(*found)
    if locked and (other := [name for name in task_editing.ASKED if parts[name] != seen[name]]):
        raise InputError(f"It has other {other[0]}, which cannot change because {locked}.")
    return parts


def _download(study: Study, file: TaskFile) -> HttpResponse:
    response = HttpResponse(write_task(file.task, **file.beside), "application/toml")
    response["Content-Disposition"] = content_disposition_header(True, f"{study}.toml") or ""
    return response
