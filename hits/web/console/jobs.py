"""Ordering a job, following it, cancelling it, and fetching its files."""

from django.http import FileResponse, HttpRequest, HttpResponse

from hits.models import Role
from hits.responses import file_response
from hits.web.console.base import (
    READ,
    WRITE,
    Request,
    View,
    back,
    cleaned,
    show,
    study_view,
    to_job,
)
from hits.web.console.option_forms import form_for
from hits.web.console.uploads import SettingsForm
from hits.workflows import site
from hits.workflows.jobs import orders
from hits.workflows.jobs.registry import KINDS, JobKind
from hits.workflows.studies.access import Actor


def ordering(kind: JobKind) -> View:
    """The view that this kind of job's form is sent to."""

    @study_view(kind.role, *WRITE, files=bool(kind.uploads))
    def order(request: Request, actor: Actor) -> HttpResponse:
        form = form_for(kind.options)(request.POST, request.FILES)
        return to_job(orders.order(actor, kind.name, **cleaned(form)))

    return order


@study_view(Role.VIEWER, *READ)
def job(request: Request, actor: Actor, pk: int) -> HttpResponse:
    found = orders.visible(actor).get(pk=pk)
    return show(
        request,
        actor,
        "job",
        job=found,
        section=KINDS[found.kind].page,
        outcome=[f"console/outcomes/{name}.html" for name in (found.kind, "download")],
        settings=SettingsForm(found) if orders.is_preview(found) else None,
        stalled=found.under_way and site.background_stalled(),
    )


@study_view(Role.VIEWER, *WRITE)
def cancel(request: Request, actor: Actor, pk: int) -> HttpResponse:
    orders.cancel(actor, orders.visible(actor).get(pk=pk))
    return back(request)


@study_view(Role.VIEWER, *READ)
def job_file(request: HttpRequest, actor: Actor, pk: int, name: str) -> FileResponse:
    return file_response(orders.visible(actor).defer("result").get(pk=pk), name)
