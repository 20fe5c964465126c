"""Cells as the steps that a rating stores, and whether scores look coded from 1."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from analysis.scores import UNSCORED, encode
from analysis.tables.cells import MISSING, CellError, listed, unescape
from analysis.tasks import Column

_MINUS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{HYPHEN}", "---")
_SCORE = re.compile(
    r"'?(?P<number>[+-]?(\d{1,9}(\.\d*|,(?!000$)\d+)?|\.\d+)([eE][+-]?\d\d?)?)"
    r"(\s*[-:=(]\s*[^\d\s]\D*)?"  # "4 - very likely"
)
_THOUSANDS = re.compile(r",\d{3}$")


@dataclass(frozen=True)
class Scoring:
    """How a file's scores are written."""

    lowest: int | None = None  # the code for the bottom of every scale, if not its own number
    fewer_actions: bool = False  # an action may have no column
    empty_cells: bool = False  # any score may be missing
    rounding: bool = False  # a score may have decimals
    repeats: bool = False  # a rater may rate a clip twice


def blanks(column: Column) -> frozenset[str]:
    """The cells that stand for no answer. "N/A" may well be a choice."""
    return MISSING.difference(column.block.choices)


def step_reader(column: Column, scoring: Scoring, *, optional: bool) -> Callable[[str], str]:
    """A function from one of the column's cells to the character that stands for it."""
    block, blank, last = column.block, blanks(column), len(column.answers) - 1
    words = dict(enumerate(block.choices))
    for at, label in enumerate(block.labels):
        step, between_points = divmod(at * last, len(block.labels) - 1)
        if not between_points and block.labels.count(label) == 1 and not _SCORE.fullmatch(label):
            words[step] = label
    step_of = {_plain(word): step for step, word in words.items()}

    @cache
    def read(cell: str) -> str:
        if optional and cell.strip() in blank:
            return UNSCORED
        if (step := step_of.get(text := _plain(unescape(cell)))) is None:
            step = _step(text, column, scoring) if block.scale else step_of.get(_whole(text))
        if step is None:
            raise CellError(f"is not one of the choices {listed(block.choices)}")
        return encode([step])

    return read


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_MINUS).casefold().split())


def _whole(text: str) -> str:
    """A choice that is a number may have been saved as 3.0."""
    return text.removesuffix(".0")


def _step(text: str, column: Column, scoring: Scoring) -> int:
    bottom = int(column.answers[0])
    low = bottom if scoring.lowest is None else scoring.lowest
    high = low + len(column.answers) - 1
    problem = f"is not a score from {low} to {high}"
    found = _SCORE.fullmatch(text)
    if not found or (max(high, -low) >= 1000 and _THOUSANDS.search(found["number"])):
        raise CellError(problem)
    score = float(found["number"].replace(",", "."))
    if not low <= score <= high:
        from_one = score == len(column.answers) and low < 1 and not column.block.is_slider
        raise CellError(problem + " (for answers coded from 1, give --lowest-score 1)" * from_one)
    if not (score.is_integer() or scoring.rounding):
        raise CellError(f"{problem} (to round decimals to whole points, give --round)")
    return round(score) - low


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
