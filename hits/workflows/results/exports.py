"""A study's results as tables. Raters appear only under their pseudonyms."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from analysis.errors import InputError
from analysis.scores import decode
from hits.models import Rater, Rating, Study
from hits.models.raters import pseudonym
from hits.workflows.options import Options, option
from hits.workflows.results import agreement, datacard, details, fields, progress, raters, trials
from hits.workflows.results.writers import Table
from hits.workflows.screening import review
from hits.workflows.studies import frames

if TYPE_CHECKING:
    import pandas as pd

TABLES = ("vectors", "ratings", "trials", "raters", "data-card")
CLIP_COLUMNS = ["filename", "fold", "target", "category"]


class Export(Options):
    table: str = option(choices=TABLES)
    unscreened: bool = option(False, "Leave no rater out.")
    partial: bool = option(False, "Include clips that are short of ratings.")
    lab: bool = option(False, "The lab's own vectors, as for a pilot, in place of the crowd's.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lab and self.table != "vectors":
            raise InputError("Only vectors come in a version of the lab's own.")


def export(study: Study, options: Export) -> Table | str:
    """A table or, for the data card, its Markdown. The raters are reviewed first."""
    review.review_study(study)
    if options.table == "vectors":
        return _vectors(study, options)
    if options.table == "ratings":
        return _ratings(study, unscreened=options.unscreened)
    if options.table == "trials":
        return trials.table(study, unscreened=options.unscreened)
    if options.table == "raters":
        return raters.table(study, answers=True)
    measured = progress.agreement(study)
    if not measured or measured.revision < study.reviewed_revision:
        agreement.measure(study)
    return datacard.markdown(study)


def _vectors(study: Study, options: Export) -> Table:
    """Action vectors in the published layout. Clips short of ratings are counted as left out."""
    from analysis.vectors import action_vectors

    counted = frames.counted(study, unscreened=options.unscreened)
    summed = action_vectors(
        frames.ratings_frame(study, counted.lab() if options.lab else counted.crowd(), gaps=True),
        study.action_names,
        raters_per_clip=study.raters_per_clip,
        partial=options.partial or options.lab,  # the lab has no set number of raters
    )
    table = beside_clips(study, summed)
    if not options.lab:
        return table
    at = len(CLIP_COLUMNS) + len(table.actions)
    rows = ((*row[:at], Rater.Route.LAB.value, *row[at:]) for row in table.rows)
    return table._replace(header=[*table.header[:at], "rater", *table.header[at:]], rows=rows)


def _ratings(study: Study, *, unscreened: bool) -> Table:
    """Accepted ratings, the lab's too; unscreened, also the excluded and unfinished ones."""
    scored = Rating.objects.filter(clip__study=study).regular().exclude(scores="")
    rows = (scored if unscreened else scored.accepted()).with_status()
    header = ["filename", "category", "rater", "source", "status", *study.action_names]
    imported = rows.exclude(details=None).exclude(details={}).values_list("details", flat=True)
    further, of_rating = details.columns(imported.iterator(5000), header, "rating")
    described = dict(study.clips.exclude(details=None).values_list("pk", "details"))
    last, of_clip = details.columns(described.values(), header + further, "clip")
    clip_cells = {clip: of_clip(values) for clip, values in described.items()} if last else {}

    def lines() -> Iterator[tuple[Any, ...]]:
        columns = ("clip__filename", "clip__category", "rater", "rater__simulated", "rater__route")
        more = ["clip", "details"] if further else ["clip"]
        found = rows.order_by("clip__filename", "pk").values_list(
            *columns, "status", "scores", *more
        )
        blank = of_clip(None)
        for row in found.iterator(5000):
            filename, category, rater, simulated, route, status, scores, clip = row[:8]
            source = fields.source(route, simulated)
            own = (filename, category, pseudonym(rater, simulated), source, status, *decode(scores))
            yield own + (of_rating(row[8]) if further else ()) + clip_cells.get(clip, blank)

    return Table(header + further + last, study.action_names, lines())


def beside_clips(study: Study, values: "pd.DataFrame") -> Table:
    """Put each clip's columns around its values, which are indexed by the clip's ID."""
    clips = list(study.clips.order_by("filename").values_list("pk", "details", *CLIP_COLUMNS))
    header = [*CLIP_COLUMNS, *values.columns]
    further, cells = details.columns((clip[1] for clip in clips), [*header, "rater"], "clip")
    row_of = {clip: row for row, clip in enumerate(values.index)}
    matrix = values.to_numpy(float)
    if (unscored := values.isna().to_numpy()).any():
        matrix = matrix.astype(object)
        matrix[unscored] = None
    rows = (
        (*columns, *matrix[row_of[pk]].tolist(), *cells(more))
        for pk, more, *columns in clips
        if pk in row_of
    )
    return Table(header + further, list(values.columns), rows, len(clips) - len(values))
