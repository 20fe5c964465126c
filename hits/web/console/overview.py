"""A study's overview, its agreement in full, and its log."""

from django.http import HttpResponse

from hits.models import Rater, Role
from hits.web.console.base import READ, Request, page_of, show, study_view
from hits.workflows.results import agreement, progress, queries
from hits.workflows.studies.access import Actor


@study_view(Role.VIEWER, *READ)
def overview(request: Request, actor: Actor) -> HttpResponse:
    status = progress.status(actor)
    excluded = {Rater.Rule(rule).label: count for rule, count in status.exclusions.items()}
    measured = progress.agreement(actor.study)
    crowd, lab = agreement.measures(measured.screened)[:2] if measured else (None, None)
    return show(
        request,
        actor,
        "overview",
        status=status,
        excluded=excluded,
        kappas={"crowd": crowd, "lab": lab},
        measuring=not measured or measured.revision < actor.study.revision,
        launched=actor.study.launches.exists(),
    )


@study_view(Role.VIEWER, *READ)
def agreement_page(request: Request, actor: Actor) -> HttpResponse:
    measured = progress.agreement(actor.study)
    if not measured or not measured.screened["counts"]["crowd_ratings"]:
        return show(request, actor, "agreement")
    after, before = measured.screened, measured.unscreened
    return show(
        request,
        actor,
        "agreement",
        measured=measured,
        overall=zip(agreement.measures(after), agreement.measures(before), strict=True),
        per_action=[
            (action, agreement.measures(part)[:2]) for action, part in after["per_action"].items()
        ],
    )


@study_view(Role.VIEWER, *READ)
def log(request: Request, actor: Actor) -> HttpResponse:
    return show(request, actor, "log", page=page_of(request, queries.audit_log(actor.study)))
