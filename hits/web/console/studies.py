"""The list of studies, and setting one up: task, rules and team."""

from copy import copy

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from hits.models import Role
from hits.web import rating
from hits.web.console import forms
from hits.web.console.accounts import show_link
from hits.web.console.base import (
    READ,
    WRITE,
    Request,
    account_view,
    back,
    chosen,
    cleaned,
    errors_on,
    page_of,
    posted,
    show,
    study_view,
)
from hits.web.console.option_forms import form_for
from hits.workflows.results import progress
from hits.workflows.screening import policy
from hits.workflows.studies import accounts, setup, teams
from hits.workflows.studies.access import Actor, studies_of


@account_view(*READ)
def index(request: Request) -> HttpResponse:
    page = page_of(request, studies_of(request.user), 12)
    listed = list(page)
    context = {"page": page, "rows": list(zip(listed, progress.coverages(listed), strict=True))}
    return render(request, "console/studies.html", context)


@account_view(*READ, *WRITE)
def create(request: Request) -> HttpResponse:
    form = forms.NewStudyForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            return redirect("overview", setup.create_study(request.user, **form.cleaned_data).study)
    return render(request, "console/new_study.html", {"form": form})


@study_view(Role.VIEWER, *READ, *WRITE)
def rules(request: Request, actor: Actor) -> HttpResponse:
    if request.method == "POST":
        actor.require(Role.EDITOR)
    initial = {"actions": actor.study.actions, "prompt": actor.study.prompt}
    form = forms.RulesForm(posted(request), instance=copy(actor.study), initial=initial)
    locked = setup.locked_fields(actor.study)
    for name, field in form.fields.items():
        field.disabled = name in locked or not actor.edits
        if name in locked:
            field.help_text = f"Locked, because {locked[name]}."
    if form.is_valid():
        with errors_on(form):
            changes = {name: form.cleaned_data[name] for name in form.fields if name not in locked}
            setup.change_study(actor, **changes)
            messages.success(request, "Your changes have been saved.")
            return redirect("rules", actor.study)
    groups = [
        (heading, [form[name] for name in names]) for heading, names in setup.RULE_GROUPS.items()
    ]
    return show(
        request, actor, "rules", form=form, groups=groups, checks=policy.in_force(actor.study)
    )


@study_view(Role.VIEWER, *READ)
def preview(request: Request, actor: Actor) -> HttpResponse:
    study = actor.study
    clips = study.clips.exclude(digest="").values_list("pk", flat=True)
    urls = [reverse("clip-audio", args=[study, pk]) for pk in clips[: study.clips_per_assignment]]
    return rating.preview(request, study, urls)


@study_view(Role.VIEWER, *READ)
def team(request: Request, actor: Actor) -> HttpResponse:
    return show(
        request,
        actor,
        "team",
        members=teams.members(actor),
        roles=Role.choices,
        member_form=forms.MemberForm(),
        invite_form=form_for(teams.RoleChoice)(auto_id="invite_%s"),
        invitations=accounts.open_invitations().filter(study=actor.study).count(),
    )


@study_view(Role.OWNER, *WRITE)
def change_team(request: Request, actor: Actor) -> HttpResponse:
    member = cleaned(forms.MemberForm(request.POST))
    removing = "remove" in request.POST
    teams.set_role(actor, member["username"], None if removing else member["role"])
    if removing and member["username"] == request.user.username:
        return redirect("studies")
    return back(request, "The team has been changed.")


@study_view(Role.OWNER, *WRITE)
def invite(request: Request, actor: Actor) -> HttpResponse:
    if "withdraw" in request.POST:
        teams.withdraw_invitations(actor)
        return back(request, "The open invitations have been withdrawn.")
    url = teams.invite(actor, chosen(teams.RoleChoice, request.POST).role)
    return show_link(request, url, reverse("team", args=[actor.study]))
