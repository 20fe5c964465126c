"""The paper from end to end, with our classifier and predicted vectors beside it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import soundfile

from analysis.progress import Progress, silent
from analysis.sec.classifiers import CLASSIFIERS
from analysis.sec.dataset import Dataset, load_folder
from analysis.sec.deep import require_deep
from analysis.sec.experiments import published
from analysis.sec.experiments.accuracy import run
from analysis.sec.experiments.task import Task
from analysis.sec.features.cache import default_cache
from analysis.sec.report import prepare_folder, write_report

PLAN: dict[str, Sequence[str]] = {
    **dict.fromkeys(published.ACCURACIES, CLASSIFIERS),
    "pav": ("svm", "best"),
    "pav+ae": ("svm", "best"),
}


def reproduce(
    data: Path | None,
    output: Path,
    cache: Path | None = None,
    encoder: str | None = None,
    progress: Progress = silent,
    *,
    embeddings: Path | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Write the report into `output`, and return what its results.json holds.

    `data` holds `action-vectors/` and `esc50/`. Without it, both are downloaded into the cache.
    """
    require_deep("Reproducing the paper")
    dataset = load_folder(data) if data else published.fetch(cache or default_cache(), progress)
    prepare_folder(output)
    task = Task(dataset, True, encoder, embeddings, cache, seed, progress)
    result = run(task, PLAN)
    paper = {
        "accuracies": published.ACCURACIES,
        "credits": [published.RATINGS_CREDIT, published.ESC50_CREDIT],
        "audio": _audio_format(dataset),
    }
    return write_report(result, output, paper=paper)


def _audio_format(dataset: Dataset) -> dict[str, Any]:
    with next(iter(dataset.audio.values())).open() as file:
        found = soundfile.info(file)
    official = (found.samplerate, found.subtype) == (44_100, "PCM_16")
    return {"rate": found.samplerate, "encoding": found.subtype_info, "official": official}
