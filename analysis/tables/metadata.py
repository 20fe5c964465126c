"""Metadata: which fold and class each clip belongs to."""

from typing import NamedTuple

from analysis.errors import InputError
from analysis.files import PathOrFile
from analysis.tables.cells import CellError, optional_number, optional_text, required_text, shown
from analysis.tables.reader import read_table
from analysis.tables.table import FILENAME_COLUMNS

# The later names are those of ESC-50 and UrbanSound8K.
_COLUMNS = (
    ("fold",),
    ("target", "classID"),
    ("category", "class", "label"),
    ("src_file", "source", "fsID"),
)


class ClipRow(NamedTuple):
    row: int
    filename: str
    fold: int | None
    target: int | None
    category: str
    source: str  # the recording that the clip was cut from


def read_metadata(file: PathOrFile) -> list[ClipRow]:
    """One row for each clip, in the file's order. Only `filename` is required."""
    clips: dict[str, ClipRow] = {}
    with read_table(file, sum(_COLUMNS, FILENAME_COLUMNS)) as table:
        filename = table.require(*FILENAME_COLUMNS)
        fold, target, category, origin = positions = [table.find(*names) for names in _COLUMNS]
        for row in table.rows:
            clip = ClipRow(
                row[0],
                table.cell(row, filename, _filename) or "",
                table.cell(row, fold, optional_number),
                table.cell(row, target, optional_number),
                table.cell(row, category, optional_text) or "",
                table.cell(row, origin, _recording) or "",
            )
            first = clips.setdefault(clip.filename, clip)
            if first is clip or not clip.filename:
                continue
            for position, here, there in zip(positions, clip[2:], first[2:], strict=True):
                if here != there:
                    conflict = f"has {here!r} here, but {there!r} in row {first.row}"
                    table.report(clip.row, f"{shown(clip.filename)} {conflict}", position)
    if not clips:
        raise InputError(f"{table.name} has a header but no clips.")
    return list(clips.values())


def _filename(cell: str) -> str:
    # Any other row becomes a clip, which without audio nothing else would question.
    name = required_text(cell)
    if not any(map(str.isalnum, name)) or name.lower() in {"total", "grand total", "sum"}:
        raise CellError("is not the name of a clip")
    return name


def _recording(cell: str) -> str:
    """pandas saves whole numbers as 100032.0 once one of them is missing."""
    text = optional_text(cell)
    return text.removesuffix(".0") if text[:-2].isdigit() else text
