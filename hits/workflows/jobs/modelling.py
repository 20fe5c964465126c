"""The jobs that fit models: the cluster map, benchmarks and prediction."""

from pathlib import Path
from typing import Any

from analysis.progress import Progress
from hits.models import Job
from hits.workflows.jobs import files
from hits.workflows.results import experiments, extra_ratings, formats, prediction

Result = dict[str, Any]

SHOWN_PREDICTIONS = 100


def draw_map(job: Job, results: Path, progress: Progress) -> Result:
    """Points with x and y from 0 to 1, and groups with the clip nearest to their middle."""
    from analysis.sec.explain import cluster_map

    progress("Placing the clips", 0, 1)
    points = cluster_map(experiments.dataset(job.study).vectors(partial=True))
    clips = job.study.clips.filter(filename__in=list(points.index))
    points["clip"] = points.index.map(dict(clips.values_list("filename", "pk")))
    places = points[["x", "y"]] - points[["x", "y"]].min()
    points[["x", "y"]] = places = (places / places.max()).fillna(0.5).astype(float).round(4)
    off_centre = ((places - places.groupby(points.cluster).transform("median")) ** 2).sum(axis=1)
    typical = points["clip"][off_centre.groupby(points.cluster).idxmin()]
    sizes = points.groupby("cluster").size()
    points["group"] = sizes.index.get_indexer(points.pop("cluster"))
    return {
        "groups": [
            {"name": name, "clips": size, "example": example}
            for (name, size), example in zip(sizes.items(), typical, strict=True)
        ],
        "points": points.rename_axis("filename").reset_index().to_dict("records"),
    }


def benchmark(job: Job, results: Path, progress: Progress) -> Result:
    options = {name: job.options[name] for name in ("features", "classifiers", "unscreened")}
    summary = experiments.benchmark(
        job.study, report=results, encoder=_encoder(job), progress=progress, **options
    )
    return {part: summary[part] for part in ("results", "av_gains", "settings")}


def train(job: Job, results: Path, progress: Progress) -> Result:
    model = results / f"{job.study}-predictor.safetensors"
    return prediction.train_predictor(job.study, model, encoder=_encoder(job), progress=progress)


def predict(job: Job, results: Path, progress: Progress) -> Result:
    predictor = job.study.jobs.get(pk=job.options["predictor"])
    folder = files.unpack_audio(job, results, progress)
    with files.open_result(predictor, predictor.files[0]) as model:
        table = prediction.predict(model, folder, progress=progress)
    formats.write(table, results / f"{job.study}-predicted-vectors.csv")
    rows = list(table.rows)
    first = [
        {"filename": name, "vector": vector, **dict(zip(table.header[-3:], rest, strict=True))}
        for (name, *vector), rest in ((row[:-3], row[-3:]) for row in rows[:SHOWN_PREDICTIONS])
    ]
    return {"count": len(rows), "first": first}


def assist(job: Job, results: Path, progress: Progress) -> Result:
    table = prediction.assisted_vectors(job.study, encoder=_encoder(job), progress=progress)
    formats.write(table, results / f"{job.study}-assisted-vectors.{job.options['format']}")
    return {"left_out": table.left_out}


def choose_extra_ratings(job: Job, results: Path, progress: Progress) -> Result:
    return {"clips": extra_ratings.choose(job.study, encoder=_encoder(job), progress=progress)}


def _encoder(job: Job) -> str:
    """Never a name from the request, which could have the server load any folder or model."""
    from analysis.sec.features.encoders import LOGMEL, available_encoder

    return available_encoder() if job.options["pretrained"] else LOGMEL
