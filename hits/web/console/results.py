"""Downloads, benchmarks and prediction."""

from django.http import HttpResponse, HttpResponseBase

from hits.models import Job, Role
from hits.web import policy
from hits.web.console import forms
from hits.web.console.base import READ, WRITE, Request, cleaned, page_of, show, study_view, to_job
from hits.workflows.jobs import files, orders
from hits.workflows.results import datacard, progress
from hits.workflows.studies.access import Actor

Kind = Job.Kind


@study_view(Role.VIEWER, *READ)
def downloads(request: Request, actor: Actor) -> HttpResponse:
    study = actor.study
    sections = datacard.sections(study)
    return show(request, actor, "downloads", coverage=progress.coverage(study), sections=sections)


@study_view(Role.VIEWER, *WRITE)
def download(request: Request, actor: Actor) -> HttpResponse:
    return to_job(orders.download(actor, **cleaned(forms.DownloadForm(request.POST))))


@study_view(Role.VIEWER, *READ)
def benchmarks(request: Request, actor: Actor) -> HttpResponse:
    page = page_of(request, orders.listed(actor, Kind.BENCHMARK), 10)
    return show(request, actor, "benchmarks", page=page, form=forms.BenchmarkForm())


@study_view(Role.EDITOR, *WRITE)
def benchmark(request: Request, actor: Actor) -> HttpResponse:
    return to_job(orders.benchmark(actor, **cleaned(forms.BenchmarkForm(request.POST))))


@study_view(Role.VIEWER, *READ)
def report(request: Request, actor: Actor, pk: int) -> HttpResponseBase:
    """A report is one file with its styles inside, so it is shown with no right to run or load."""
    job = orders.listed(actor, Kind.BENCHMARK).get(pk=pk)
    rules = policy.policy(default_src="'none'", style_src="'unsafe-inline'", img_src="data:")
    with files.open_result(job, "report.html") as page:
        return HttpResponse(page.read(), headers={policy.HEADER: rules})


@study_view(Role.VIEWER, *READ)
def prediction(request: Request, actor: Actor) -> HttpResponse:
    jobs = orders.listed(actor, Kind.PREDICTOR, Kind.PREDICTION, Kind.ASSISTED, Kind.EXTRA_RATINGS)
    predictor = orders.predictors(actor).first()
    return show(
        request,
        actor,
        "prediction",
        page=page_of(request, jobs, 10),
        predictor=predictor,
        train_form=forms.EncoderForm(auto_id="train_%s"),
        assist_form=forms.EncoderForm(auto_id="assist_%s"),
        predict_form=forms.PredictionForm(initial={"predictor": predictor and predictor.pk}),
    )


@study_view(Role.EDITOR, *WRITE)
def train(request: Request, actor: Actor) -> HttpResponse:
    return to_job(orders.train(actor, **cleaned(forms.EncoderForm(request.POST))))


@study_view(Role.EDITOR, *WRITE, files=True)
def predict(request: Request, actor: Actor) -> HttpResponse:
    form = forms.PredictionForm(request.POST, request.FILES)
    return to_job(orders.predict(actor, **cleaned(form)))


@study_view(Role.EDITOR, *WRITE)
def assist(request: Request, actor: Actor) -> HttpResponse:
    return to_job(orders.assist(actor, **cleaned(forms.AssistedForm(request.POST))))
