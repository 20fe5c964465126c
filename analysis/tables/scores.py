"""Scores as the digits that a rating stores, and whether they look coded from 1."""

import re
from collections import Counter
from collections.abc import Iterable

from analysis.protocol import MAX_SCORE
from analysis.scores import UNSCORED
from analysis.tables.cells import MISSING, CellError, optional_number

_LABELLED = re.compile(r"(\d)\s*[-:=(]\s*[^\d\s]\D*")  # "4 - very likely"


def digit(cell: str, *, lowest: int, optional: bool) -> str:
    if optional and cell.strip() in MISSING:
        return UNSCORED
    labelled = _LABELLED.fullmatch(cell.strip())
    try:
        score = optional_number(labelled[1] if labelled else cell)
    except CellError:
        score = None
    if score is None or not lowest <= score <= lowest + MAX_SCORE:
        hint = " (for answers coded from 1, give --lowest-score 1)" * (score == MAX_SCORE + 1)
        raise CellError(f"is not a score from {lowest} to {lowest + MAX_SCORE}{hint}")
    return str(score - lowest)


def look_coded_from_one(ratings: Iterable[str], *, from_qualtrics: bool) -> bool:
    """Most actions do not fit a given sound, so the lowest score is by far the commonest."""
    counts: Counter[str] = Counter()
    for scores in ratings:
        if "0" in scores:
            return False
        counts.update(scores.replace(UNSCORED, ""))
    if from_qualtrics or counts.total() >= 100:  # Qualtrics codes from 1 unless it is told not to
        return counts["1"] > 0
    return counts.total() >= 8 and counts.total() / 2 <= counts["1"] < counts.total()
