"""Reviewing raters."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from analysis.errors import InputError
from hits.models import Role
from hits.web.console.base import READ, WRITE, Request, back, chosen, page_of, show, study_view
from hits.workflows.operations import erasure
from hits.workflows.recruiting.queries import payments_to
from hits.workflows.results import progress, queries
from hits.workflows.screening import review
from hits.workflows.studies.access import Actor


@study_view(Role.VIEWER, *READ)
def rater_list(request: Request, actor: Actor) -> HttpResponse:
    search = chosen(queries.RaterSearch, request.GET)
    page = page_of(request, queries.raters(actor, search))
    rows = queries.with_counts(page)
    context = {"group": search.group, "groups": queries.RATER_GROUPS, "name": search.name}
    return show(request, actor, "raters", page=page, rows=rows, **context)


@study_view(Role.VIEWER, *READ)
def rater(request: Request, actor: Actor, pk: int) -> HttpResponse:
    found = actor.study.raters.get(pk=pk)
    page = page_of(request, queries.ratings_by(found), 10)
    measured = progress.agreement(actor.study)
    return show(
        request,
        actor,
        "rater",
        rater=found,
        page=page,
        rows=queries.beside_peers(page),
        kappa=measured and measured.unscreened["per_rater"].get(found.pseudonym),
        payments=payments_to(found)[:10] if actor.edits else [],
        log=queries.audit_log(found)[:10],
        unpaid=erasure.payment_warning(found),
    )


@study_view(Role.EDITOR, *WRITE)
def decide(request: Request, actor: Actor, pk: int) -> HttpResponse:
    found, exclude = actor.study.raters.get(pk=pk), "reinstate" not in request.POST
    reason = chosen(review.Exclusion, request.POST).reason if exclude else ""
    was_excluded = found.excluded
    review.decide(actor, found, exclude=exclude, reason=reason)
    if not (exclude or was_excluded):
        return back(request, f"The flag of {found} has been cleared.")
    return back(request, f"The ratings of {found} {'no longer' if exclude else 'now'} count.")


@study_view(Role.OWNER, *WRITE)
def erase(request: Request, actor: Actor, pk: int) -> HttpResponse:
    found = actor.study.raters.get(pk=pk)
    name = found.pseudonym
    if request.POST.get("name", "").strip().lower() != name:
        raise InputError(f"To erase this rater, type {name}.")
    erasure.erase(actor, found)
    messages.success(request, f"The data of {name} have been erased.")
    return redirect("raters", actor.study)


@study_view(Role.OWNER, *WRITE)
def erase_unlisted(request: Request, actor: Actor) -> HttpResponse:
    erasure.erase_unlisted(actor, chosen(erasure.Unlisted, request.POST))
    messages.success(request, "Their data have been erased.")
    return redirect("raters", actor.study)
