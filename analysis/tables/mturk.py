"""MTurk's batch results, recast as a plain table of ratings."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import PurePosixPath
from urllib.parse import unquote

from analysis.errors import InputError
from analysis.files import AUDIO_SUFFIXES
from analysis.protocol import MAX_SCORE
from analysis.tables.cells import CellError, column_key, shown
from analysis.tables.table import FILENAME_COLUMNS, Row, Table

BATCH_COLUMNS = ("HITId", "AssignmentId", "WorkerId", "AssignmentStatus")


def is_batch(table: Table) -> bool:
    return table.find("WorkerId") is not None and bool(_prefixed(table, "answer."))


def batch_ratings(batch: Table, actions: Sequence[str]) -> Table:
    """The columns `filename`, `WorkerId`, `status` and the actions, from one clip per HIT."""
    header = ["filename", "WorkerId", "status", *actions]
    return replace(batch, header=header, rows=_ratings(batch, actions))


def _ratings(batch: Table, actions: Sequence[str]) -> Iterator[Row]:
    rows = iter(batch.rows)
    if (first := next(rows, None)) is None:
        return
    clip = _clip_column(batch, first[1])
    worker, status = batch.require("WorkerId"), batch.find("AssignmentStatus")
    marked = batch.find("Reject")  # filled in by a requester who reviews in the file
    packed, flat = batch.find("Answer.taskAnswers"), _prefixed(batch, "answer.")
    keys = [column_key(action) for action in actions]
    for row in chain([first], rows):
        number, cells = row
        answers = {key: cells[position] for position, key in flat.items()}
        answers.update(batch.cell(row, packed, _unpack) or {})
        verdict = "" if status is None else cells[status]
        if marked is not None and cells[marked].strip() not in {"", "NA"}:
            verdict = "rejected"
        scores = (_answer(answers, key) for key in keys)
        yield number, [_filename(cells[clip]), cells[worker], verdict, *scores]


def _prefixed(batch: Table, prefix: str) -> dict[int, str]:
    return {
        position: column_key(name[len(prefix) :])
        for position, name in enumerate(batch.header)
        if name.lower().startswith(prefix)
    }


def _clip_column(batch: Table, cells: list[str]) -> int:
    names = {
        position: PurePosixPath(_filename(cells[position]))
        for position in _prefixed(batch, "input.")
    }
    audio = {name.name: at for at, name in names.items() if name.suffix.lower() in AUDIO_SUFFIXES}
    named = batch.find(*(f"Input.{name}" for name in FILENAME_COLUMNS))
    if named is not None:
        return named
    if len(audio) == 1:
        return audio.popitem()[1]
    found = ", ".join(shown(batch.header[position]) for position in audio.values()) or "none"
    raise InputError(
        f"{batch.name} needs one Input column that names the rated clip, but has {found}. "
        "Call that column Input.filename."
    )


def _filename(cell: str) -> str:
    if "://" not in cell:
        return cell
    return unquote(cell.strip().partition("?")[0].partition("#")[0].rpartition("/")[2])


def _unpack(cell: str) -> dict[str, str]:
    """The JSON of a crowd-form, keyed as if MTurk had flattened it into columns."""
    try:
        (answers,) = json.loads(cell.strip() or "[{}]")
        return {column_key(name): text for name, text in _flatten("", answers)}
    except (ValueError, TypeError, RecursionError) as error:
        raise CellError("is not a JSON list of one set of answers") from error


def _flatten(name: str, answer: object) -> Iterator[tuple[str, str]]:
    if isinstance(answer, dict):
        for key, inner in answer.items():
            yield from _flatten(f"{name}.{key}", inner)
    else:
        yield name, str(answer)


def _answer(answers: dict[str, str], key: str) -> str:
    """A field's value, a classifier's label, or the radio buttons that are on."""
    if value := answers.get(key) or answers.get(f"{key}label"):
        return value
    return " and ".join(
        str(score)
        for score in range(MAX_SCORE + 1)
        if (answers.get(f"{key}{score}") or answers.get(f"{key}{score}on", "")).lower() == "true"
    )
