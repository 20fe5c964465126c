"""Ratings: one row for each rater and clip, with a score for each action."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cache
from operator import call, contains, itemgetter
from typing import NamedTuple

from analysis.errors import InputError
from analysis.files import PathOrFile
from analysis.protocol import MAX_SCORE
from analysis.scores import UNSCORED
from analysis.tables import long, people
from analysis.tables.cells import (
    MISSING,
    CellError,
    any_text,
    column_key,
    listed,
    optional_text,
    person_id,
    required_text,
    shown,
)
from analysis.tables.mturk import BATCH_COLUMNS, batch_ratings, is_batch
from analysis.tables.reader import read_table
from analysis.tables.scores import Scoring, blanks, step_reader
from analysis.tables.table import FILENAME_COLUMNS, Reading, Table
from analysis.tasks import Column
from analysis.tasks.scales import Columns, as_columns, names_of, on_paper_scale

RATING_ROLES = ("filename", "rater", "item", "score", "status", "finished", "source")
# What the `source` column of our own exports can hold.
SOURCES = frozenset({"link", "lab", "prolific", "mturk", "imported", "simulated"})
_OF_THE_CLIP = {"category", "fold", "target"}
_DIGITS = "".join(map(str, range(MAX_SCORE + 1)))


class RatingRow(NamedTuple):
    row: int
    filename: str
    rater: str  # empty if the file names no raters
    scores: str  # see analysis.scores
    rejected: bool = False
    source: str = ""  # from our own exports: where the rater came from
    details: tuple[str, ...] = ()  # the further columns, which `Reading.kept` names
    group: str = ""  # the rater's
    repeat: str = ""  # the scores of a second hearing, once `fold_repeats` has found it


def read_ratings(
    file: PathOrFile,
    actions: Columns,
    reading: Reading | None = None,
    scoring: Scoring | None = None,
) -> list[RatingRow]:
    """Read a wide or long table of ratings, one of our exports, or MTurk's batch results."""
    names, columns = names_of(actions), as_columns(actions)
    expected = (*FILENAME_COLUMNS, *people.RATER_COLUMNS, *BATCH_COLUMNS, *names)
    with read_table(file, expected, reading) as table:
        plain = batch_ratings(table, columns) if is_batch(table) else table
        ratings = list(_ratings(plain, columns, scoring or Scoring()))
    if not ratings:
        raise InputError(f"{table.name} has a header but no ratings.")
    return _checked_groups(ratings, table, people.own_column(people.GROUP, names))


def _ratings(table: Table, columns: Sequence[Column], scoring: Scoring) -> Iterator[RatingRow]:
    actions = names_of(columns)
    group_role = people.own_column(people.GROUP, actions)
    table.check_roles([*RATING_ROLES, group_role, *actions])
    # The actions come first, since one may well be called "clip" or "finished".
    score_at = {name: at for name in actions if (at := table.role(name, name)) is not None}
    filename_at = table.filename_role(*FILENAME_COLUMNS)
    rater_at, source_at = people.rater_role(table), _source_role(table)
    verdicts, group_at = people.Verdicts(table), table.role(group_role, group_role)
    if source_at is not None and scoring.repeats:  # the rows' order says as much
        table.role(hearing := people.own_column(people.HEARING, actions), hearing)
    if answers_at := long.answer_roles(table, actions):
        table, score_at = long.widened(
            table, actions, *answers_at, filename_at, rater_at, repeats=scoring.repeats
        )
    _check_actions(table, [name for name in actions if name not in score_at], scoring, score_at)
    kept = _further(table, rater_at)

    # Our exports leave the cell empty where a copied pilot had no such action.
    optional = scoring.empty_cells or (scoring.fewer_actions and source_at is not None)
    # Few values are distinct, so caching saves both the parsing and a copy of each string.
    name, text, detail = cache(required_text), cache(optional_text), cache(any_text)
    person = cache(person_id)
    present = [column for column in columns if column.name in score_at]
    readers = [step_reader(column, scoring, optional=optional) for column in present]
    blank, are_steps = list(map(blanks, present)), on_paper_scale(columns) and not scoring.lowest
    positions, count = list(score_at.values()), len(score_at)
    pick = itemgetter(*positions)
    template = "".join("{}" if action in score_at else UNSCORED for action in actions)
    first_rows: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    second_rows: dict[int, int] = {}
    unanswered = 0
    for row in table.rows:
        number, cells = row
        rejected = verdicts.rejects(cells) if verdicts.tests else False
        answers = pick(cells) if count > 1 else (pick(cells),)
        scores = "".join(answers)
        if not are_steps or len(scores) != count or "" in answers or scores.strip(_DIGITS):
            missing = sum(map(contains, blank, map(str.strip, answers)))
            if (missing == count and optional) or (missing and rejected and not optional):
                unanswered += 1
                continue
            try:
                scores = "".join(map(call, readers, answers))
            except CellError:
                parts = zip(positions, readers, strict=True)
                scores = "".join(table.cell(row, at, read) or UNSCORED for at, read in parts)
        if count < len(actions):
            scores = template.format(*scores)
        try:
            filename = name(cells[filename_at])
            rater = "" if rater_at is None else person(cells[rater_at])
        except CellError:
            filename = table.cell(row, filename_at, name) or ""
            rater = table.cell(row, rater_at, person) or ""
        source = "" if source_at is None else table.cell(row, source_at, text) or ""
        if rater and filename:
            first = first_rows[rater, source].setdefault(filename, number)
            if first != number and scoring.repeats:
                first = second_rows.setdefault(first, number)
            if first != number:
                repeat = f"{shown(rater)} has already rated {shown(filename)} in row {first}"
                table.report(number, repeat + ", a second time" * scoring.repeats, rater_at)
        details = tuple([detail(cells[at]) for at in kept]) if kept else ()
        group = "" if group_at is None else detail(cells[group_at])
        yield RatingRow._make(
            (number, filename, rater, scores, rejected, source, details, group, "")
        )
    table.skip(unanswered, "with unanswered actions" + ("" if optional else ", marked as rejected"))
    verdicts.warn_of_unknown()


def _checked_groups(rows: list[RatingRow], table: Table, role: str) -> list[RatingRow]:
    """A column of that name may group clips or trials instead. Then it is a further column."""
    reading = table.reading
    if role not in reading.columns:
        return rows
    one_person = reading.chosen.get("rater") == ""
    groups = {
        (row.rater or one_person or row.row, row.source, row.group)
        for row in rows
        if row.group not in MISSING
    }
    are_names = all(len(name) <= people.MAX_GROUP and name.isprintable() for *_, name in groups)
    if are_names and len(groups) == len({each[:2] for each in groups}):
        return [row._replace(group="") if row.group in MISSING else row for row in rows]
    reading.kept.append(column := reading.columns.pop(role))
    table.warn(
        f"The column {shown(column)} does not give each rater one name of up to "
        f"{people.MAX_GROUP} characters, so it sets no groups. It is kept as a further column."
    )
    return [row._replace(group="", details=(*row.details, row.group)) for row in rows]


def _source_role(table: Table) -> int | None:
    """Only our own exports' `source` says whose a rating is. Another is a further column."""
    ours = table.columns_where(SOURCES.__contains__)
    return table.role("source", *(name for name in ours if column_key(name) == "source"))


def _check_actions(
    table: Table, absent: list[str], scoring: Scoring, present: dict[str, int]
) -> None:
    if not absent:
        return
    if not present:
        raise table.lacking(
            absent,
            "Name each with --column ACTION=NAME or, if each row is one answer, give "
            "--column item=NAME --column score=NAME.",
        )
    spare = {column_key(table.header[at]): table.header[at] for at in table.unused()}
    for action in [] if scoring.empty_cells else absent:
        if close := get_close_matches(column_key(action), spare, 1, 0.85):
            raise table.lacking(
                [action],
                f"If {shown(spare[close[0]])} is meant, give --column '{action}=NAME'; if the "
                "action was not rated, give --unscored.",
            )
    if not (scoring.fewer_actions or scoring.empty_cells):
        raise table.lacking(absent, "If those actions were not rated, give --unscored.")
    table.warn(f"These actions have no scores here, and stay unscored: {listed(absent, 50)}.")


def _further(table: Table, rater_at: int | None) -> list[int]:
    further = table.unused()
    of_the_clip = [at for at in further if column_key(table.header[at]) in _OF_THE_CLIP]
    if of_the_clip:
        names = listed([table.header[at] for at in of_the_clip])
        table.warn(f"Columns that describe the clip are read only from metadata: {names}.")
    further = [at for at in further if at not in of_the_clip]
    return table.keep(people.impersonal(table, further, rater_at))
