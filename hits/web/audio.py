"""Audio for raters. Its URLs and headers say nothing about the clip."""

import re
from collections.abc import Iterator

from django.core.files.base import ContentFile, File
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from hits.models import Assignment
from hits.workflows.collecting import checks, saving
from hits.workflows.studies import audio

CHUNK = 2**21
RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})")


@require_safe
def clip(request: HttpRequest, token: str, position: int) -> HttpResponseBase:
    digest = saving.dealt_digest(token, position)
    if digest is None:
        raise Http404
    return wav_response(request, audio.open_playable(digest))


@require_safe
def headphone_trial(request: HttpRequest, token: str, attempt: int, trial: int) -> HttpResponseBase:
    from analysis.audio.huggins import trial_wav

    assignment = get_object_or_404(Assignment, token=token)
    if attempt != checks.headphone_attempt(assignment) or not 1 <= trial <= checks.HEADPHONE_TRIALS:
        raise Http404
    seed, target = checks.headphone_trial(assignment.rater, attempt, trial)
    return wav_response(request, ContentFile(trial_wav(seed, target)))


@require_safe
def volume(request: HttpRequest) -> HttpResponseBase:
    from analysis.audio.huggins import volume_wav

    return wav_response(request, ContentFile(volume_wav()))


def wav_response(request: HttpRequest, file: "File[bytes]") -> HttpResponseBase:
    """Send the file, or the one range that was asked for: Safari plays nothing without that."""
    size = file.size
    start, stop = 0, size
    headers = {"Accept-Ranges": "bytes", "Cache-Control": "private, max-age=3600"}
    asked = RANGE.fullmatch(request.headers.get("Range", ""))
    if asked and any(asked.groups()):
        first, last = asked.groups()
        start = int(first) if first else max(size - int(last), 0)
        stop = min(int(last) + 1, size) if first and last else size
        if start >= stop:
            file.close()
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    return StreamingHttpResponse(
        _read(file, start, stop),
        content_type="audio/wav",
        status=206 if "Content-Range" in headers else 200,
        headers=headers | {"Content-Length": str(stop - start)},
    )


def _read(file: "File[bytes]", start: int, stop: int) -> Iterator[bytes]:
    with file:
        file.seek(start)
        for offset in range(start, stop, CHUNK):
            yield file.read(min(CHUNK, stop - offset))
