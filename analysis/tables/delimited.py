"""Rows of a text file whose separator is not known in advance."""

import csv
import io
from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import islice

from analysis.errors import InputError
from analysis.files import MB, Opened
from analysis.tables.table import Row

MAX_ROWS = 2_000_000
MAX_ROW_LENGTH = MB
HEADER_ROWS = 50  # how far down the header may be


def delimited_rows(
    opened: Opened, header_fit: Callable[[list[str]], int]
) -> Generator[Row, None, None]:
    """Split on whichever separator gives the row that is most like the expected header."""
    _check_length(opened)
    text = io.TextIOWrapper(opened.file, encoding="utf-8-sig", newline="")
    try:
        sample = text.read(MAX_ROW_LENGTH // 10)
        if "\0" in sample:
            raise _not_text(opened.name)
        # R's write.table separates with spaces, and quotes the header.
        separators = ",;\t| " if sample.startswith('"') else ",;\t|"
        separator = max(separators, key=partial(_best_fit, sample, header_fit))
        text.seek(0)
        yield from _split(text, separator, opened.name)
    except UnicodeDecodeError as error:
        raise _not_text(opened.name) from error
    finally:
        text.detach()  # the file is the caller's to close


def _best_fit(sample: str, header_fit: Callable[[list[str]], int], separator: str) -> int:
    rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
    return max(map(header_fit, islice(rows, HEADER_ROWS)), default=0)


def _split(text: io.TextIOWrapper, separator: str, name: str) -> Iterator[Row]:
    number = length = 0

    def lines() -> Iterator[str]:
        nonlocal length
        while line := text.readline(MAX_ROW_LENGTH + 1):
            length += len(line)
            if length > MAX_ROW_LENGTH:
                raise InputError(
                    f"{name}, row {number + 1}: is longer than {MAX_ROW_LENGTH:,} characters."
                )
            yield line

    # Strict, because a quotation mark left open would swallow the rows after it.
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for number, cells in enumerate(reader, 1):
            length = 0
            yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{name}, row {number + 1}: a quotation mark is unclosed or misplaced, "
            f"or a cell is too long ({error})."
        ) from error


def _check_length(opened: Opened) -> None:
    feeds = returns = 0
    while opened.size > MAX_ROWS and (chunk := opened.file.read(MB)):
        feeds += chunk.count(b"\n")
        returns += chunk.count(b"\r")
        if max(feeds, returns) > MAX_ROWS + HEADER_ROWS:
            raise InputError(f"{opened.name} has more than the limit of {MAX_ROWS:,} rows.")
    opened.file.seek(0)


def _not_text(name: str) -> InputError:
    return InputError(
        f'{name} is neither UTF-8 text nor an .xlsx workbook. Save it as "CSV UTF-8" or as .xlsx.'
    )
