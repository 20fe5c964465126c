"""Pages of predicted vectors: a dropped sound's timeline, and the library of a study's clips."""

import io

from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from analysis.errors import InputError
from hits.models import Job, Role
from hits.web.console.base import (
    READ,
    WRITE,
    Request,
    account_view,
    chosen,
    page_of,
    show,
    study_view,
)
from hits.workflows.jobs import orders, predicting, uploads
from hits.workflows.results import listening
from hits.workflows.results.library import LibrarySearch
from hits.workflows.studies.access import Actor, studies_of


@csrf_exempt
@account_view(*READ, *WRITE)
def listen(request: Request) -> HttpResponseBase:
    # The CSRF check reads the body, so it waits until files are welcome.
    with uploads.files_of(request, listening.MAX_BYTES):
        return _listen(request)


@csrf_protect
def _listen(request: Request) -> HttpResponseBase:
    if request.method in READ:
        return render(request, "console/listen.html")
    if not isinstance(sound := request.FILES.get("audio"), uploads.Upload):
        raise InputError("Choose a sound file.")
    if format := request.POST.get("format"):
        content = io.BytesIO(listening.figure(sound.path, sound.name or "", format))
        return FileResponse(content, as_attachment=True, filename=f"timeline.{format}")
    heard = listening.listen(sound.path, sound.name or "")
    built = Job.objects.filter(kind="library", state=Job.State.DONE)
    libraries = studies_of(request.user).filter(pk__in=built.values("study"))
    alike = [
        study
        for study in libraries
        if predicting.finished(study, "library")[0].result["actions"] == heard["actions"]
    ]
    example = ",".join(map(str, heard["vector"]))
    return render(
        request, "console/listen.html", {"heard": heard, "libraries": alike, "example": example}
    )


@study_view(Role.VIEWER, *READ)
def library(request: Request, actor: Actor) -> HttpResponse:
    study, built = actor.study, predicting.finished(actor.study, "library").first()
    context = {
        "built": built,
        "latest": orders.listed(actor, "library").first(),
        "predictor": predicting.finished(study, "predictor").defer("result").first(),
        "clips": study.clips.exclude(digest="").count(),
    }
    if not built:
        return show(request, actor, "library", **context)
    asked, index = chosen(LibrarySearch, request.GET), predicting.open_library(built)
    page = page_of(request, index.find(asked), 25)
    return show(
        request,
        actor,
        "library",
        page=page,
        rows=index.describe(page),
        asked=asked,
        choices=[*filter(None, asked.action), "", ""][:2],
        example=study.clips.filter(pk=asked.like).first() if asked.like else None,
        **context,
    )
