"""Telling a rater's second hearing of a clip from their first."""

from analysis.tables.ratings import RatingRow
from analysis.tables.table import Reading
from analysis.wording import counted


def fold_repeats(rows: list[RatingRow], reading: Reading) -> list[RatingRow]:
    """The rows, with each rater's second one for a clip as the `repeat` of their first."""
    folded: list[RatingRow] = []
    places: dict[tuple[str, str, str], int] = {}
    unpaired = 0
    for row in rows:
        at = places.setdefault((row.filename, row.rater, row.source), len(folded))
        if at == len(folded) or not row.rater or folded[at].repeat:
            folded.append(row)
        elif row.rejected == folded[at].rejected:
            folded[at] = folded[at]._replace(repeat=row.scores)
        else:
            unpaired += 1
            folded[at] = folded[at] if row.rejected else row
    if repeats := len(rows) - len(folded) - unpaired:
        reading.warnings.append(
            f"Took {counted(repeats, 'row')} for a rater's second hearing of a clip. Those count "
            "only for test-retest reliability."
        )
    if unpaired:
        reading.skipped += unpaired
        reading.warnings.append(
            f"Skipped {counted(unpaired, 'rejected row')} whose rater has another for that clip."
        )
    return folded
