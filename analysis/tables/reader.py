"""The one reader behind every table: it finds the header and evens out the rows below it."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice

from analysis.errors import InputError
from analysis.files import MB, PathOrFile, open_file
from analysis.tables.cells import column_key, unescape
from analysis.tables.delimited import HEADER_ROWS, delimited_rows
from analysis.tables.table import Row, Table
from analysis.tables.workbook import workbook_rows

MAX_TABLE_BYTES = 500 * MB


@contextmanager
def read_table(file: PathOrFile, columns: Iterable[str]) -> Iterator[Table]:
    """Open a delimited text file or a workbook. Leaving the block raises the problems reported.

    The header is the early row that holds most of `columns`, or else the first row. Empty rows
    are skipped, and every other row has one cell for each column.
    """
    keys = set(map(column_key, columns))

    def header_fit(cells: list[str]) -> int:
        return len(keys.intersection(column_key(cell) for cell in cells if len(cell) < 100))

    with open_file(file, MAX_TABLE_BYTES) as opened:
        read = workbook_rows if opened.peek(0, 4) == b"PK\3\4" else delimited_rows
        with closing(read(opened, header_fit)) as all_rows:
            rows = (row for row in all_rows if any(map(str.strip, row[1])))
            top = list(islice(rows, HEADER_ROWS))
            if not top:
                raise InputError(f"{opened.name} is empty.")
            start = max(range(len(top)), key=lambda index: header_fit(top[index][1]))
            (header_row, names), *below = top[start:]
            header = [unescape(name) for name in names]
            header, below = _without_qualtrics_rows(header, below, keys)
            if _has_unnamed_row_names(header, below):
                header.insert(0, "")
            table = Table(opened.name, header, header_row)
            table.rows = _even(chain(below, rows), table, names)
            yield table
            table.raise_problems()


def _without_qualtrics_rows(
    header: list[str], rows: list[Row], keys: set[str]
) -> tuple[list[str], list[Row]]:
    """Qualtrics puts the questions below the header, and in text files a row of IDs as well."""
    has_ids = len(rows) > 1 and any(cell.startswith('{"ImportId"') for cell in rows[1][1])
    if not has_ids and not (rows and {"Response ID", "Start Date"}.intersection(rows[0][1])):
        return header, rows
    # A matrix question's columns are named Q1_1 and so on, above "the prompt - the statement".
    statements = (question.rpartition(" - ")[2] for question in chain(rows[0][1], header))
    header = [
        statement if column_key(statement) in keys and column_key(name) not in keys else name
        for name, statement in zip(header, statements, strict=False)
    ]
    return header, rows[2 if has_ids else 1 :]


def _has_unnamed_row_names(header: list[str], rows: list[Row]) -> bool:
    """R's write.table numbers the rows, and leaves that column out of the header."""
    return bool(rows) and all(
        len(cells) == len(header) + 1 and cells[0].isdigit() and cells[-1] for _, cells in rows
    )


def _even(rows: Iterable[Row], table: Table, header: list[str]) -> Iterator[Row]:
    width = len(table.header)
    for number, cells in rows:
        if cells == header:  # files were joined end to end
            continue
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        elif len(cells) > width and any(map(str.strip, cells[width:])):
            table.report(number, f"has {len(cells)} cells, but the header has {width}")
            continue
        yield number, cells
