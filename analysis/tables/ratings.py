"""Ratings: one row for each rater and clip, with a score for each action."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from analysis.errors import InputError
from analysis.files import PathOrFile
from analysis.protocol import MAX_SCORE
from analysis.tables.cells import (
    MISSING,
    CellError,
    column_key,
    optional_number,
    optional_text,
    required_text,
    shown,
)
from analysis.tables.mturk import BATCH_COLUMNS, batch_ratings, is_batch
from analysis.tables.reader import read_table
from analysis.tables.table import FILENAME_COLUMNS, Table

_RATER_COLUMNS = (
    *(
        f"{who}{end}"
        for who in ("rater", "worker", "annotator", "participant")
        for end in ("", "ID")
    ),
    "PROLIFIC_PID",
    "ResponseId",
)
# Ours, then those of MTurk, Prolific and Qualtrics.
_REJECTED = {"excluded", "unfinished", "rejected", "returned", "timedout", "surveypreview", "spam"}
_DIGITS = "".join(map(str, range(MAX_SCORE + 1)))
_LABELLED_SCORE = re.compile(r"(\d)\s*[-:=(]\s*[^\d\s]\D*")  # "4 - very likely"


class RatingRow(NamedTuple):
    row: int
    filename: str
    rater: str  # empty if the file names no raters
    scores: str  # one digit for each action
    rejected: bool = False
    source: str = ""  # from our own exports: where the rater came from


def read_ratings(file: PathOrFile, actions: Sequence[str]) -> list[RatingRow]:
    """Read a table of ratings, one of our exports, or MTurk's batch results.

    A rejected row with unanswered actions is no rating, and is left out.
    """
    columns = (*FILENAME_COLUMNS, *_RATER_COLUMNS, *BATCH_COLUMNS, *actions)
    with read_table(file, columns) as table:
        plain = batch_ratings(table, actions) if is_batch(table) else table
        ratings = list(_ratings(plain, actions))
    if not ratings:
        raise InputError(f"{table.name} has a header but no ratings.")
    return ratings


def _ratings(table: Table, actions: Sequence[str]) -> Iterator[RatingRow]:
    taken = set(map(column_key, actions))  # an action may well be called "clip"

    def free(*names: str) -> list[str]:
        return [name for name in names if column_key(name) not in taken]

    filename_at = table.require(*free(*FILENAME_COLUMNS))
    if absent := [action for action in actions if table.find(action) is None]:
        raise table.lacking(absent)
    score_at = [table.require(action) for action in actions]
    pick_answers = itemgetter(*score_at)
    rater_at, source_at = table.find(*free(*_RATER_COLUMNS)), table.find("source")
    status_at, finished_at = table.find("status", "AssignmentStatus"), table.find(*free("Finished"))

    # Few values are distinct, so caching saves both the parsing and a copy of each string.
    name, optional, digit = cache(required_text), cache(optional_text), cache(_digit)
    first_rows: dict[tuple[str, str, str], int] = {}
    for row in table.rows:
        number, cells = row
        rejected = (status_at is not None and column_key(cells[status_at]) in _REJECTED) or (
            finished_at is not None and column_key(cells[finished_at]) in {"false", "0"}
        )
        answers = pick_answers(cells)
        scores = "".join(answers)
        if len(scores) != len(actions) or "" in answers or scores.strip(_DIGITS):
            if rejected and not MISSING.isdisjoint(map(str.strip, answers)):
                continue
            try:
                scores = "".join(map(digit, answers))
            except CellError:
                for position in score_at:
                    table.cell(row, position, digit)
        filename = table.cell(row, filename_at, name) or ""
        rater = table.cell(row, rater_at, name) or ""
        source = table.cell(row, source_at, optional) or ""
        if rater and filename:
            first = first_rows.setdefault((filename, rater, source), number)
            if first != number:
                repeat = f"{shown(rater)} has already rated {shown(filename)} in row {first}"
                table.report(number, repeat, rater_at)
        yield RatingRow(number, filename, rater, scores, rejected, source)


def _digit(cell: str) -> str:
    labelled = _LABELLED_SCORE.fullmatch(cell.strip())
    try:
        score = optional_number(labelled[1] if labelled else cell)
    except CellError:
        score = None
    if score is None or score > MAX_SCORE:
        raise CellError(f"is not a score from 0 to {MAX_SCORE}")
    return str(score)
