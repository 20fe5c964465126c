"""The console's figures, drawn for download from the numbers that its pages show."""

from typing import TYPE_CHECKING

from analysis.errors import InputError
from hits.models import Job, Rater, Study, VectorIndex
from hits.workflows.options import Options, option
from hits.workflows.results import experiments, progress, search
from hits.workflows.screening import review
from hits.workflows.studies.setup import find_clips, require_ratings

if TYPE_CHECKING:
    from analysis.figures import Drawing

FORMATS = ("svg", "pdf", "csv")
FIGURES = ("heat-map", "map", "vector", "drop-outs", "exclusions")


class FigureChoice(Options):
    figure: str = option(choices=FIGURES)
    clip: str = option("", "The name of the clip whose vector is drawn.", limits=(0, 500))

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.clip) != (self.figure == "vector"):
            raise InputError("Name a clip for the figure of a vector, and for no other.")


def draw(study: Study, choice: FigureChoice) -> "Drawing":
    """The raters are reviewed first."""
    review.review_study(study)
    match choice.figure:
        case "heat-map":
            title, drawing = _heat_map(study)
        case "map":
            title, drawing = "Clips with like action vectors lie close together", _map(study)
        case "vector":
            title, drawing = _vector(study, choice.clip)
        case "drop-outs":
            stages = progress.activity(study, missing=0).stages
            title = "How the latest assignments ended"
            drawing = _counts(stages, "Assignments", "Stage", "No assignment has ended yet.")
        case _:
            excluded = {Rater.Rule(r).label: n for r, n in progress.exclusions(study).items()}
            title = "Why raters were excluded"
            drawing = _counts(excluded, "Raters", "Rule", "Nobody is excluded.")
    return drawing.titled(title + " (simulated raters)" * study.simulated)


def _ends(study: Study) -> list[tuple[float, float]]:
    times = study.raters_per_clip
    return [(axis.low * times, axis.high * times) for axis in search.axes(study)]


def _label(study: Study) -> str:
    return f"Mean score times {study.raters_per_clip}"


def _heat_map(study: Study) -> tuple[str, "Drawing"]:
    import pandas as pd

    from analysis import figures

    if not VectorIndex.objects.filter(study=study, revision=study.reviewed_revision).exists():
        search.build_index(study)
    if classes := search.classes(study):
        rows = {each["category"]: each["vector"] for each in classes}
        kind, lab, title = "Class", classes[0]["lab"], "The mean action vector of each class"
        cut = f", for the {len(rows)} largest"
    elif clips := search.first_rated(study):
        rows = {each.clip.filename: each.vector for each in clips}
        kind, lab, title = "Clip", clips[0].lab, "The action vector of each clip"
        cut = f", for the first {len(rows)}"
    else:
        raise InputError("This needs accepted ratings, from the crowd or the lab.")
    names = [axis.name for axis in search.axes(study)]
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name=kind), names, float)
    title += cut * (len(rows) == search.MAX_CLASSES) + ", by the lab" * lab
    return title, figures.heat_map(table, _label(study), ends=_ends(study))


def _map(study: Study) -> "Drawing":
    """The one that the console shows, unless the study has changed since."""
    import pandas as pd

    from analysis import figures

    maps = study.jobs.filter(kind="map", state=Job.State.DONE, revision=study.revision)
    if job := maps.order_by("pk").last():
        points = pd.DataFrame(job.result["points"])
        points["cluster"] = [job.result["groups"][group]["name"] for group in points["group"]]
    else:
        from analysis.sec.explain import cluster_map

        require_ratings(study)
        placed = cluster_map(experiments.dataset(study).vectors(partial=True))
        points = placed.rename_axis("filename").reset_index()
    return figures.clusters(points)


def _vector(study: Study, filename: str) -> tuple[str, "Drawing"]:
    from analysis import figures

    clip, vector, lab, _ = search.find_clip(study, find_clips(study, (filename,)).get().pk)
    if not vector:
        raise InputError(f"{filename} has no accepted ratings yet.")
    values = dict(zip((axis.name for axis in search.axes(study)), vector, strict=True))
    drawing = figures.bars(values, _label(study), of="Action", ends=_ends(study))
    return clip.filename + ", by the lab" * lab, drawing


def _counts(counts: dict[str, int], label: str, of: str, if_none: str) -> "Drawing":
    from analysis import figures

    if not counts:
        raise InputError(if_none)
    return figures.bars(counts, label, of=of)
