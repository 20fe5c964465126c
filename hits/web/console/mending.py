"""Removing clips, and renaming, copying and deleting a study."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from analysis.errors import InputError
from hits.models import Role
from hits.web.console import forms
from hits.web.console.base import (
    READ,
    WRITE,
    Request,
    chosen,
    cleaned,
    errors_on,
    show,
    study_view,
)
from hits.workflows.operations import mending
from hits.workflows.studies import copying, setup
from hits.workflows.studies.access import Actor


@study_view(Role.EDITOR, *WRITE)
def remove_clips(request: Request, actor: Actor) -> HttpResponse:
    if "names" not in request.POST:
        raise InputError("Tick the clips to remove first.")
    asked = chosen(mending.ClipNames, request.POST)
    loss = mending.remove_clips(actor, asked)
    if asked.dry_run:
        said = {"loss": mending.in_words(loss), "notes": mending.consequences(loss)}
        return show(request, actor, "remove_clips", names=asked.names, section="clips", **said)
    messages.success(request, f"Removed {mending.in_words(loss)}")
    return redirect("clips", actor.study)


@study_view(Role.VIEWER, *READ)
def manage(request: Request, actor: Actor) -> HttpResponse:
    return _page(request, actor, forms.CopyForm(actor.study))


@study_view(Role.EDITOR, *WRITE)
def rename(request: Request, actor: Actor) -> HttpResponse:
    setup.change_study(actor, **cleaned(forms.NameForm(request.POST)))
    messages.success(request, f"The study is now called {actor.study}.")
    return redirect("manage", actor.study)


@study_view(Role.EDITOR, *WRITE)
def copy(request: Request, actor: Actor) -> HttpResponse:
    form = forms.CopyForm(actor.study, request.POST)
    if form.is_valid():
        with errors_on(form):
            name = form.cleaned_data["name"]
            if setup.just_created(request.user, name, copied_from=actor.study.name):
                return redirect("overview", name)
            messages.success(request, str(copying.copy_study(actor, **form.cleaned_data)))
            return redirect("overview", name)
    return _page(request, actor, form)


@study_view(Role.EDITOR, *WRITE)
def delete(request: Request, actor: Actor) -> HttpResponse:
    mending.delete_study(actor, request.POST.get("name", ""))
    messages.success(request, f"{actor.study} has been deleted.")
    return redirect("studies")


def _page(request: Request, actor: Actor, copy_form: forms.CopyForm) -> HttpResponse:
    deletion: dict[str, Any] = {}
    if actor.has(mending.role_to_delete(actor.study)):
        try:
            deletion["losses"] = mending.study_in_words(mending.deletion_loss(actor))
        except InputError as error:
            deletion["obstacle"] = str(error)
    name_form = forms.NameForm(initial={"name": actor.study.name}, auto_id="rename_%s")
    both = {"name_form": name_form, "copy_form": copy_form}
    return show(request, actor, "manage", section="manage", deletion=deletion, **both)
