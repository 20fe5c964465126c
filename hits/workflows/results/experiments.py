"""Sound event classification on a study's clips and ratings."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings

from hits.models import Study
from hits.workflows.screening import review
from hits.workflows.studies import audio, frames

if TYPE_CHECKING:
    from analysis.sec.dataset import Dataset


def dataset(study: Study, *, unscreened: bool = False) -> "Dataset":
    """The study as `analysis.sec` takes it, after review. Lab ratings are not part of it."""
    import pandas as pd

    from analysis.sec.dataset import Dataset, Recording

    review.review_study(study)
    columns = ["filename", "category", "fold", "source", "digest"]
    clips = pd.DataFrame(list(study.clips.order_by("pk").values_list(*columns)), columns=columns)
    recordings = {
        filename: Recording(digest, partial(audio.open_original, digest))
        for filename, digest in zip(clips.filename, clips.pop("digest"), strict=True)
        if digest
    }
    ratings = frames.counted(study, unscreened=unscreened).crowd()
    return Dataset(
        clips.astype({"fold": "Int64"}),
        study.action_names,
        frames.ratings_frame(study, ratings, named=True),
        study.raters_per_clip,
        recordings,
        f"{study} (with simulated raters)" if study.simulated else study.name,
    )


def benchmark(
    study: Study, *, unscreened: bool = False, report: Path | None = None, **options: Any
) -> dict[str, Any]:
    """Cross-validated accuracies and, into the folder `report`, the full report.

    The options are those of `analysis.sec.experiments.benchmark`.
    """
    from analysis.sec.experiments import accuracy

    def run() -> accuracy.Benchmark:
        data = dataset(study, unscreened=unscreened)
        return accuracy.benchmark(data, cache=settings.FEATURE_CACHE, **options)

    if report is None:
        return run().as_dict()
    from analysis.sec.report import prepare_folder, write_report

    prepare_folder(report)
    return write_report(run(), report)
