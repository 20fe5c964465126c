"""A study's results as tables. Raters appear only under their pseudonyms."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from analysis.errors import InputError
from hits.models import Rating, Study
from hits.models.raters import pseudonym
from hits.workflows.screening import review
from hits.workflows.studies import frames

if TYPE_CHECKING:
    import pandas as pd

CLIP_COLUMNS = ["filename", "fold", "target", "category"]


class Table(NamedTuple):
    header: list[str]
    rows: Iterable[tuple[Any, ...]]
    left_out: int = 0


def vectors(study: Study, *, unscreened: bool = False, partial: bool = False) -> Table:
    """Action vectors in the published layout. Clips short of ratings are counted as left out."""
    from analysis.vectors import action_vectors

    review.review_study(study)
    ratings = frames.ratings_frame(study, frames.counted(study, unscreened=unscreened).crowd())
    summed = action_vectors(
        ratings, study.action_names, raters_per_clip=study.raters_per_clip, partial=partial
    )
    return beside_clips(study, summed)


def ratings(study: Study, *, unscreened: bool = False) -> Table:
    """Accepted ratings, the lab's too; unscreened, also the excluded and unfinished ones."""
    review.review_study(study)
    scored = Rating.objects.filter(clip__study=study).regular().exclude(scores="")
    rows = (scored if unscreened else scored.accepted()).with_status()
    header = ["filename", "category", "rater", "source", "status", *study.action_names]

    def lines() -> Iterator[tuple[Any, ...]]:
        columns = ("clip__filename", "clip__category", "rater", "rater__simulated", "rater__route")
        found = rows.order_by("clip__filename", "pk").values_list(*columns, "status", "scores")
        for filename, category, rater, simulated, route, status, scores in found.iterator(5000):
            source = "simulated" if simulated and route != "lab" else route
            yield filename, category, pseudonym(rater, simulated), source, status, *map(int, scores)

    return Table(header, lines())


def check_destination(path: Path) -> None:
    """Before the work begins, so that a mistyped name does not waste it."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} cannot be written. Name a file in an existing folder.")


def beside_clips(study: Study, values: "pd.DataFrame") -> Table:
    """Put each clip's columns before its values, which are indexed by the clip's ID."""
    clips = list(study.clips.order_by("filename").values_list("pk", *CLIP_COLUMNS))
    row_of = {clip: row for row, clip in enumerate(values.index)}
    matrix = values.to_numpy(float)
    rows = ((*columns, *matrix[row_of[pk]].tolist()) for pk, *columns in clips if pk in row_of)
    return Table([*CLIP_COLUMNS, *values.columns], rows, len(clips) - len(values))
