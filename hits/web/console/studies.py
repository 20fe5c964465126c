"""The list of studies, and setting one up: uploads, task, rules and team."""

from copy import copy

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from hits.models import Job, Role
from hits.web import rating
from hits.web.console import forms
from hits.web.console.accounts import show_link
from hits.web.console.base import (
    READ,
    WRITE,
    Request,
    account_view,
    back,
    cleaned,
    errors_on,
    page_of,
    posted,
    show,
    study_view,
    to_job,
)
from hits.workflows.jobs import orders
from hits.workflows.results import progress
from hits.workflows.studies import access as rights
from hits.workflows.studies import accounts, setup
from hits.workflows.studies.access import RULE_GROUPS, Actor


@account_view(*READ)
def index(request: Request) -> HttpResponse:
    page = page_of(request, rights.studies_of(request.user), 12)
    listed = list(page)
    context = {"page": page, "rows": list(zip(listed, progress.coverages(listed), strict=True))}
    return render(request, "console/studies.html", context)


@account_view(*READ, *WRITE)
def create(request: Request) -> HttpResponse:
    form = forms.NewStudyForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            return redirect(
                "overview", rights.create_study(request.user, **form.cleaned_data).study
            )
    return render(request, "console/new_study.html", {"form": form})


@study_view(Role.VIEWER, *READ, *WRITE)
def rules(request: Request, actor: Actor) -> HttpResponse:
    if request.method == "POST":
        actor.require(Role.EDITOR)
    initial = {"actions": actor.study.actions}
    form = forms.RulesForm(posted(request), instance=copy(actor.study), initial=initial)
    locked = setup.locked_fields(actor.study)
    for name, field in form.fields.items():
        field.disabled = name in locked or not actor.edits
        if name in locked:
            field.help_text = f"Locked, because {locked[name]}."
    if form.is_valid():
        with errors_on(form):
            changes = {name: form.cleaned_data[name] for name in form.fields if name not in locked}
            rights.change_study(actor, **changes)
            messages.success(request, "Your changes have been saved.")
            return redirect("rules", actor.study)
    groups = [(heading, [form[name] for name in names]) for heading, names in RULE_GROUPS.items()]
    return show(request, actor, "rules", form=form, groups=groups)


@study_view(Role.VIEWER, *READ)
def preview(request: Request, actor: Actor) -> HttpResponse:
    study = actor.study
    clips = study.clips.exclude(digest="").values_list("pk", flat=True)
    urls = [reverse("clip-audio", args=[study, pk]) for pk in clips[: study.clips_per_assignment]]
    return rating.preview(request, study, urls)


@study_view(Role.EDITOR, *READ)
def uploads(request: Request, actor: Actor) -> HttpResponse:
    jobs = page_of(request, orders.listed(actor, *Job.IMPORTS), 10)
    both = {"clips_form": forms.ClipsForm(), "ratings_form": forms.RatingsForm()}
    return show(request, actor, "uploads", page=jobs, **both)


@study_view(Role.EDITOR, *WRITE, files=True)
def upload_clips(request: Request, actor: Actor) -> HttpResponse:
    form = forms.ClipsForm(request.POST, request.FILES)
    return to_job(orders.upload_clips(actor, **cleaned(form)))


@study_view(Role.EDITOR, *WRITE, files=True)
def upload_ratings(request: Request, actor: Actor) -> HttpResponse:
    form = forms.RatingsForm(request.POST, request.FILES)
    return to_job(orders.upload_ratings(actor, **cleaned(form)))


@study_view(Role.VIEWER, *READ)
def team(request: Request, actor: Actor) -> HttpResponse:
    return show(
        request,
        actor,
        "team",
        members=rights.team(actor),
        roles=Role.choices,
        member_form=forms.MemberForm(),
        invite_form=forms.RoleForm(auto_id="invite_%s"),
        invitations=accounts.open_invitations().filter(study=actor.study).count(),
    )


@study_view(Role.OWNER, *WRITE)
def change_team(request: Request, actor: Actor) -> HttpResponse:
    member = cleaned(forms.MemberForm(request.POST))
    removing = "remove" in request.POST
    rights.set_role(actor, member["username"], None if removing else member["role"])
    if removing and member["username"] == request.user.username:
        return redirect("studies")
    return back(request, "The team has been changed.")


@study_view(Role.OWNER, *WRITE)
def invite(request: Request, actor: Actor) -> HttpResponse:
    if "withdraw" in request.POST:
        actor.study.invitations.all().delete()
        return back(request, "The open invitations have been withdrawn.")
    url = rights.invite(actor, cleaned(forms.RoleForm(request.POST))["role"])
    return show_link(request, url, reverse("team", args=[actor.study]))
