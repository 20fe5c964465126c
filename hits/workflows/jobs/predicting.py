"""The jobs that use a predictor: on new sounds, and on the clips of a study."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, TypedDict

from django.db.models import QuerySet

from analysis.errors import InputError
from hits.models import Job, Study
from hits.workflows.jobs import files
from hits.workflows.jobs.registry import Workspace, job_kind
from hits.workflows.options import Options, option
from hits.workflows.results import library, prediction, writers
from hits.workflows.studies.access import Actor
from hits.workflows.studies.setup import require_audio

SHOWN_PREDICTIONS = 100
NOTES = ("uncertainty", "description", "unfamiliar")  # the columns that follow the actions


class PredictorChoice(Options):
    predictor: int | None = option(
        None, "The ID of the job that trained it. By default, the predictor that ships."
    )


class NewSounds(PredictorChoice):
    audio: Path = option(help="Sound files of any length. They are not kept.", upload="audio")
    timeline: bool = option(False, label="A row for each second")


class Predicted(TypedDict):
    count: int
    first: list[dict[str, Any]]
    model: str
    top: float
    ranges: list[list[float]]  # each value's own ends, unless all run from 0 to `top`
    skipped: dict[str, str]  # why each of these files could not be read


def finished(study: Study, kind: str) -> QuerySet[Job]:
    """Newest first."""
    return study.jobs.filter(kind=kind, state=Job.State.DONE).order_by("-pk")


def _trained(actor: Actor, options: PredictorChoice) -> Job | None:
    if options.predictor is None:
        return None
    if found := finished(actor.study, "predictor").filter(pk=options.predictor).first():
        return found
    raise InputError("This study has no such predictor. Train one first.")


def _model(actor: Actor, options: PredictorChoice) -> AbstractContextManager[BinaryIO | None]:
    job = _trained(actor, options)
    return files.open_result(job, job.files[0]) if job else nullcontext()


@job_kind("prediction", "Prediction", page="prediction", path="predictions", check=_trained)
def predict(actor: Actor, options: NewSounds, work: Workspace) -> Predicted:
    """Predict vectors for new audio, which is not kept and does not join the study."""
    with _model(actor, options) as model:
        found = prediction.predict(model, [options.audio], work.progress, timeline=options.timeline)
    writers.write(found.table, work.results / f"{actor.study}-predicted-vectors.csv", "csv")
    rows, actions = list(found.table.rows), found.table.actions
    start = found.table.header.index(actions[0])
    end = start + len(actions)
    first = [
        {"filename": row[0], "vector": row[start:end]}
        | dict(zip(("start", "end"), row[1:start], strict=False))
        | dict(zip(NOTES, row[end:], strict=False))
        for row in rows[:SHOWN_PREDICTIONS]
    ]
    return Predicted(
        count=len(rows),
        first=first,
        model=found.model,
        top=found.top,
        ranges=found.ranges,
        skipped=found.skipped,
    )


def _can_index(actor: Actor, options: PredictorChoice) -> None:
    require_audio(actor.study)
    _trained(actor, options)


@job_kind("library", "Predicted library", page="library", path="libraries", check=_can_index)
def build_library(actor: Actor, options: PredictorChoice, work: Workspace) -> library.Library:
    """Predict a vector for each of the study's clips, so that unrated ones can be searched."""
    with _model(actor, options) as model:
        return library.build(actor.study, model, work.results, work.progress)


def open_library(job: Job) -> library.Index:
    with files.open_result(job, library.INDEX) as file:
        return library.Index(job.study, job.result, file)
