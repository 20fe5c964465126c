"""Action vectors from a model. Raters never see them, and plain exports never hold them."""

from pathlib import Path
from typing import Any, TypedDict, cast

from django.conf import settings

from analysis.files import PathOrFile
from analysis.progress import Progress, silent
from hits.models import Study
from hits.workflows.results import experiments, exports
from hits.workflows.results.experiments import EncoderChoice
from hits.workflows.results.writers import Table, check_destination
from hits.workflows.studies.importing import folders


class Quality(TypedDict):
    encoder: str
    clips: int
    mean: dict[str, float | None]  # each correlation, over all actions
    actions: list[dict[str, Any]]


def train_predictor(
    study: Study, options: EncoderChoice, model: Path, progress: Progress = silent
) -> Quality:
    """Write the model file, and return its cross-validated quality."""
    from analysis.sec import predictor

    check_destination(model)
    trained = predictor.train_predictor(
        experiments.dataset(study),
        encoder=options.encoder_name,
        cache=settings.FEATURE_CACHE,
        progress=progress,
    )
    trained.save(model)
    return cast(Quality, {"encoder": trained.encoder, **trained.quality})


def predict(model: PathOrFile, audio: Path, progress: Progress = silent) -> Table:
    """A vector for one audio file, or for each in a folder."""
    from analysis.sec.predictor import load_predictor

    files = {audio.name: audio} if audio.is_file() else folders.contents(audio).audio
    if len({path.name for path in files.values()}) == len(files):
        files = {path.name: path for path in files.values()}
    found = load_predictor(model).predict(files, progress)
    header = list(found.columns)
    return Table(header, header[1:-3], list(found.itertuples(index=False, name=None)))


def assisted_vectors(study: Study, options: EncoderChoice, progress: Progress = silent) -> Table:
    """Each rated clip's human ratings, blended with a prediction that was made without them."""
    from analysis.sec.prediction import assisted

    blended = assisted.assisted_vectors(
        experiments.dataset(study),
        encoder=options.encoder_name,
        cache=settings.FEATURE_CACHE,
        progress=progress,
    )
    # Renamed, so that no script can take these for human vectors.
    blended = blended.add_prefix("assisted_").rename(
        dict(study.clips.values_list("filename", "pk"))
    )
    return exports.beside_clips(study, blended)
