"""Ordering and cancelling jobs. Whatever can be refused at once is refused here."""

import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path, PurePath
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from analysis.errors import InputError
from analysis.files import AUDIO_SUFFIXES, is_hidden
from hits.models import Job, Role, Study
from hits.workflows.jobs import files
from hits.workflows.jobs.uploads import Upload
from hits.workflows.recruiting import launches, offers
from hits.workflows.results import formats
from hits.workflows.studies.access import Actor

Kind, State = Job.Kind, Job.State

MAX_UNDER_WAY = 20
DOWNLOADS_KEPT = timedelta(days=1)
DOWNLOADS = {"vectors": formats.FORMATS, "ratings": formats.FORMATS, "data-card": ("md",)}
# As in analysis.sec, which is too heavy to load in a web worker.
FEATURE_SETS = {
    "av": "Action vectors",
    "logmel": "Log-mel spectrum",
    "av+logmel": "Action vectors and log-mel spectrum",
    "ae": "Audio embeddings",
    "av+ae": "Action vectors and audio embeddings",
    "ae+logmel": "Audio embeddings and log-mel spectrum",
    "av+ae+logmel": "All three",
    "pav": "Predicted action vectors",
    "pav+ae": "Predicted action vectors and audio embeddings",
}
CLASSIFIERS = {
    "svm": "The paper's linear SVM",
    "dnn": "The paper's neural network (slow)",
    "best": "Our most accurate classifier",
}


def visible(actor: Actor) -> QuerySet[Job]:
    """Newest first. An import's errors can quote raters' IDs, so viewers see no imports."""
    jobs = actor.study.jobs.select_related("user").order_by("-pk")
    return jobs if actor.edits else jobs.exclude(kind__in=Job.IMPORTS)


def listed(actor: Actor, *kinds: str) -> QuerySet[Job]:
    """Without their results, which can be large."""
    jobs = visible(actor).defer("result")
    return jobs.filter(kind__in=kinds) if kinds else jobs


def upload_clips(
    actor: Actor,
    audio: Sequence[Upload] = (),
    metadata: Upload | None = None,
    skip_missing: bool = False,
) -> Job:
    if not audio and not metadata:
        raise InputError("Choose audio files, a metadata file, or both.")
    with _as_one_zip(audio) as archive:
        uploads = {"audio": archive, "metadata": metadata}
        return _order(actor, Kind.CLIPS, {"skip_missing": skip_missing}, uploads)


def upload_ratings(actor: Actor, file: Upload, lab: bool = False) -> Job:
    return _order(actor, Kind.RATINGS, {"lab": lab}, {"file": file})


def download(
    actor: Actor, table: str, format: str, unscreened: bool = False, partial: bool = False
) -> Job:
    """Viewers may download too. A file that is still current is not made again."""
    if format not in DOWNLOADS[table]:
        raise InputError(f"{table} comes as {' or '.join(DOWNLOADS[table])}.")
    study = actor.study
    downloads = study.jobs.filter(kind=Kind.DOWNLOAD)
    files.delete_jobs(downloads.filter(created_at__lt=timezone.now() - DOWNLOADS_KEPT))
    options = {"table": table, "format": format, "unscreened": unscreened, "partial": partial}
    # Unfinished ratings and newly arrived raters change nothing that raises the revision.
    if table == "vectors" or (table == "ratings" and not unscreened):
        current = downloads.filter(revision=study.revision, state=State.DONE)
        if same := next((job for job in current if job.options == options), None):
            return same
    return _order(actor, Kind.DOWNLOAD, options)


def launch_paid(actor: Actor, quote: offers.Quote, reward: int, budget: int) -> Job:
    """`reward` is the one that the researcher saw and agreed to. The job can pay no other."""
    actor.require_spending()
    if reward != quote.reward:
        raise InputError("The reward is not the one that was quoted. Work out the cost again.")
    names = ("platform", "currency", "hourly", "minutes", "approval_rate_over", "approvals_over")
    terms = {name: getattr(quote, name) for name in names}
    return _order(actor, Kind.LAUNCH, {"budget": budget, "terms": terms})


def rehearse(actor: Actor, platform: str) -> Job:
    launches.require_audio(actor.study)
    return _order(actor, Kind.REHEARSAL, {"platform": platform})


def draw_map(actor: Actor) -> Job:
    require_ratings(actor.study)
    return _order(actor, Kind.MAP, {})


def benchmark(
    actor: Actor,
    features: Sequence[str],
    classifiers: Sequence[str],
    unscreened: bool = False,
    pretrained: bool = True,
) -> Job:
    if not actor.study.clips.filter(category__gt="").exists():
        raise InputError("A benchmark needs classes. Upload metadata with a category column.")
    options = {"features": list(features), "classifiers": list(classifiers)}
    flags = {"unscreened": unscreened, "pretrained": pretrained}
    return _order(actor, Kind.BENCHMARK, options | flags)


def train(actor: Actor, pretrained: bool = True) -> Job:
    require_ratings(actor.study)
    launches.require_audio(actor.study)
    return _order(actor, Kind.PREDICTOR, {"pretrained": pretrained})


def predictors(actor: Actor) -> QuerySet[Job]:
    return listed(actor, Kind.PREDICTOR).filter(state=State.DONE)


def predict(actor: Actor, predictor: int, audio: Sequence[Upload] = ()) -> Job:
    if not predictors(actor).filter(pk=predictor).exists():
        raise InputError("This study has no such predictor. Train one first.")
    if not audio:
        raise InputError("Choose audio files, or one zip file.")
    with _as_one_zip(audio) as archive:
        return _order(actor, Kind.PREDICTION, {"predictor": predictor}, {"audio": archive})


def assist(actor: Actor, format: str, pretrained: bool = True) -> Job:
    require_ratings(actor.study)
    launches.require_audio(actor.study)
    return _order(actor, Kind.ASSISTED, {"format": format, "pretrained": pretrained})


def cancel(actor: Actor, job: Job) -> None:
    """A running job stops at its next step. Anyone may cancel a job of their own."""
    if job.user != actor.user:
        actor.require(Role.EDITOR)
    this = Job.objects.filter(pk=job.pk)
    if this.filter(state=State.WAITING).update(state=State.CANCELLED):
        files.delete_uploads(job)
    this.filter(state=State.RUNNING).update(cancelling=True)
    job.refresh_from_db()


def require_ratings(study: Study) -> None:
    if not study.clips.filter(accepted__gt=0).exists():
        raise InputError("This needs accepted ratings, and the study has none yet.")


def _order(
    actor: Actor,
    kind: Job.Kind,
    options: dict[str, Any],
    uploads: Mapping[str, Upload | None] | None = None,
) -> Job:
    study = actor.study
    under_way = study.jobs.filter(state__in=Job.UNDER_WAY, cancelling=False)
    if not uploads:  # a second click is the same order
        waiting = under_way.filter(kind=kind, revision=study.revision)
        if same := next((job for job in waiting if job.options == options), None):
            return same
    if under_way.filter(user=actor.user).count() >= MAX_UNDER_WAY:
        raise InputError(f"You have {MAX_UNDER_WAY} jobs under way. Wait for one, or cancel one.")
    job = Job(study=study, user=actor.user, kind=kind, options=options, revision=study.revision)
    for field, file in (uploads or {}).items():
        if file is not None:
            files.store_upload(job, field, file)
    job.save()
    return job


@contextmanager
def _as_one_zip(audio: Sequence[Upload]) -> Iterator[Upload | None]:
    """Thousands of files would take minutes to reach remote storage one by one."""
    named = [(file.name or "", file) for file in audio if not is_hidden(file.name or "")]
    if not audio or (len(named) == 1 and named[0][0].lower().endswith(".zip")):
        yield named[0][1] if named else None
        return
    for name, count in Counter(name for name, _ in named).items():
        if PurePath(name).suffix.lower() not in AUDIO_SUFFIXES:
            raise InputError(f"{name} is not an audio file. Choose audio files, or one zip file.")
        if count > 1:
            raise InputError(f"{count} files are called {name}. Upload their folders as a zip.")
    with tempfile.NamedTemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            for name, file in named:
                archive.write(file.path, name)
        packed.flush()
        label = f"{len(named):,} audio files" if len(named) != 1 else named[0][0]
        yield Upload(Path(packed.name), label, packed.tell())
