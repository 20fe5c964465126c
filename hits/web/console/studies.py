"""The list of studies, and setting one up: task, rules and team."""

from django.core.validators import slug_re
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from analysis.tasks.files import read_task
from hits.models import Role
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
    is_valid = form.is_valid()
    given = getattr(form, "cleaned_data", {})
    task, beside = read_task(given.pop("start", "") or "paper")
    if is_valid:
        with errors_on(form):
            study = setup.create_study(request.user, task=task, **beside, **given).study
            return redirect("overview", study)
    name = request.POST.get("name", "").strip()
    if slug_re.match(name) and setup.just_created(request.user, **given | {"name": name}):
        return redirect("overview", name)
    return render(request, "console/new_study.html", {"form": form})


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
    teams.set_role(actor, member["username"], None if removing else member["role"], member["was"])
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
