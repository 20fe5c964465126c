"""Action vectors from a model. Raters never see them, and plain exports never hold them."""

from pathlib import Path
from typing import Any

from django.conf import settings

from analysis.files import PathOrFile
from analysis.progress import Progress, silent
from hits.models import Study
from hits.workflows.results import experiments, exports
from hits.workflows.studies.importing.clips import audio_files


def train_predictor(
    study: Study, model: Path, *, encoder: str | None = None, progress: Progress = silent
) -> dict[str, Any]:
    """Write the model file, and return its cross-validated quality."""
    from analysis.sec import predictor

    exports.check_destination(model)
    trained = predictor.train_predictor(
        experiments.dataset(study), encoder=encoder, cache=settings.FEATURE_CACHE, progress=progress
    )
    trained.save(model)
    return {"encoder": trained.encoder, **trained.quality}


def predict(model: PathOrFile, audio: Path, *, progress: Progress = silent) -> exports.Table:
    """A vector for one audio file, or for each in a folder."""
    from analysis.sec.predictor import load_predictor

    files = {audio.name: audio} if audio.is_file() else audio_files(audio)
    found = load_predictor(model).predict(files, progress)
    return exports.Table(list(found.columns), list(found.itertuples(index=False, name=None)))


def assisted_vectors(
    study: Study, *, encoder: str | None = None, progress: Progress = silent
) -> exports.Table:
    """Each rated clip's human ratings, blended with a prediction that was made without them."""
    from analysis.sec.prediction import assisted

    blended = assisted.assisted_vectors(
        experiments.dataset(study), encoder=encoder, cache=settings.FEATURE_CACHE, progress=progress
    )
    # Renamed, so that no script can take these for human vectors.
    blended = blended.add_prefix("assisted_").rename(
        dict(study.clips.values_list("filename", "pk"))
    )
    return exports.beside_clips(study, blended)
