"""Rows of a text file whose encoding and separator are not known in advance."""

import csv
import io
import math
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import TextIO

from analysis.errors import InputError
from analysis.files import MB, Opened
from analysis.tables.table import Row

MAX_ROWS = 2_000_000
MAX_ROW_LENGTH = MB
HEADER_ROWS = 50  # how far down the header may be
# Among all the code pages, a few accented letters in a short file are too little to choose by.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


@contextmanager
def as_text(opened: Opened, warn: Callable[[str], None]) -> Iterator[TextIO]:
    from charset_normalizer import from_bytes

    content = opened.peek(0, opened.size)
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_ROWS + HEADER_ROWS:
        raise InputError(f"{opened.name} has more than the limit of {MAX_ROWS:,} rows.")
    # No text is valid UTF-8 by chance, even if it looks as unlike prose as a row of minus signs.
    encodings, mess = (["utf_8"], math.inf) if _is_utf8(content) else (ENCODINGS, 0.2)
    match = from_bytes(
        content, cp_isolation=encodings, threshold=mess, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match)[:1000]:
        raise InputError(
            f"{opened.name} is neither text in a known encoding nor an .xlsx workbook. "
            'Save it as "CSV UTF-8" or as .xlsx.'
        )
    if match.encoding == "cp1252":
        warn(
            f"{opened.name} was read as Western European text from Windows. If accented letters "
            'look wrong, save it as "CSV UTF-8".'
        )
    encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    del content, match
    text = io.TextIOWrapper(opened.file, encoding=encoding, newline="")
    try:
        yield text
    finally:
        text.detach()  # the file is the caller's to close


def _is_utf8(content: bytes) -> bool:
    """UTF-16 may be valid too, but has NULs."""
    try:
        return "\0" not in content.decode()
    except UnicodeDecodeError:
        return False


def delimited_rows(
    text: TextIO, name: str, header_fit: Callable[[list[str]], int]
) -> Generator[Row, None, None]:
    """Split on whichever separator gives the row that is most like the expected header."""
    sample = text.read(MAX_ROW_LENGTH // 10)
    text.seek(0)
    # R's write.table separates with spaces, and quotes the header.
    separators = ",;\t| " if sample.startswith('"') else ",;\t|"
    yield from _split(text, max(separators, key=partial(_fit, sample, header_fit)), name)


def _fit(sample: str, header_fit: Callable[[list[str]], int], separator: str) -> tuple[int, int]:
    """How well a row fits the header and, without one, how many rows are split alike."""
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
    rows = list(islice(reader, HEADER_ROWS))
    if fit := max(map(header_fit, rows), default=0):
        return fit, 0
    return 0, max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _split(text: TextIO, separator: str, name: str) -> Iterator[Row]:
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
