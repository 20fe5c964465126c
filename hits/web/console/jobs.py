"""Following a job, cancelling it, and fetching its files."""

from pathlib import PurePosixPath

from django.http import FileResponse, HttpRequest, HttpResponse

from hits.models import Job, Role
from hits.web.console.base import READ, WRITE, Request, back, show, study_view
from hits.workflows.jobs import files, orders
from hits.workflows.results import progress
from hits.workflows.studies.access import Actor

Kind = Job.Kind
# The page that each kind of job is ordered from.
SECTIONS = {
    Kind.CLIPS: "uploads",
    Kind.RATINGS: "uploads",
    Kind.DOWNLOAD: "downloads",
    Kind.LAUNCH: "launches",
    Kind.REHEARSAL: "launches",
    Kind.MAP: "map",
    Kind.BENCHMARK: "benchmarks",
    Kind.PREDICTOR: "prediction",
    Kind.PREDICTION: "prediction",
    Kind.ASSISTED: "prediction",
    Kind.EXTRA_RATINGS: "prediction",
}


@study_view(Role.VIEWER, *READ)
def job(request: Request, actor: Actor, pk: int) -> HttpResponse:
    found = orders.visible(actor).get(pk=pk)
    return show(
        request,
        actor,
        "job",
        job=found,
        section=SECTIONS[Kind(found.kind)],
        outcome=f"console/outcomes/{found.kind}.html",
        stalled=found.under_way and progress.background_stalled(),
    )


@study_view(Role.VIEWER, *WRITE)
def cancel(request: Request, actor: Actor, pk: int) -> HttpResponse:
    orders.cancel(actor, orders.visible(actor).get(pk=pk))
    return back(request)


@study_view(Role.VIEWER, *READ)
def job_file(request: HttpRequest, actor: Actor, pk: int, name: str) -> FileResponse:
    return file_response(orders.visible(actor).defer("result").get(pk=pk), name)


def file_response(job: Job, name: str) -> FileResponse:
    response = FileResponse(
        files.open_result(job, name), as_attachment=True, filename=PurePosixPath(name).name
    )
    response.block_size = 2**18
    return response
