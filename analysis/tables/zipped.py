"""The table inside a zip file, which is how Qualtrics and Gorilla hand theirs over."""

import io
import zipfile
from pathlib import PurePosixPath

from analysis.archives import ZIP_ERRORS
from analysis.errors import InputError
from analysis.files import MB, Opened, is_hidden
from analysis.tables.cells import listed

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".ndjson", ".json"})


def is_zip(opened: Opened) -> bool:
    return opened.peek(0, 4) == b"PK\3\4"


def unzipped(opened: Opened, max_bytes: int) -> Opened:
    """The one table in a zip file. A workbook is a zip file too, and is returned as it is."""
    try:
        with zipfile.ZipFile(opened.file) as archive:
            if "xl/workbook.xml" in archive.namelist():
                return opened
            member = _only_table(archive, opened.name)
            if member.file_size > max_bytes:
                raise InputError(
                    f"{opened.name} unpacks to more than the limit of {max_bytes // MB} MB."
                )
            # The other methods are unpacked without a bound on memory.
            if member.compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise InputError(f"{opened.name} is packed by an unsupported method. Unzip it.")
            with archive.open(member) as packed:
                content = packed.read(member.file_size)
    except InputError:
        raise
    except ZIP_ERRORS as error:
        raise InputError(f"{opened.name} is damaged, or needs a password.") from error
    finally:
        opened.file.seek(0)
    return Opened(io.BytesIO(content), PurePosixPath(member.filename).name, len(content))


def _only_table(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    paths = {PurePosixPath(member.filename): member for member in archive.infolist()}
    tables = [
        path
        for path in paths
        if path.suffix.lower() in TABLE_SUFFIXES and not any(map(is_hidden, path.parts))
    ]
    # Beside another table, a text file is a note about it.
    tables = [path for path in tables if path.suffix.lower() != ".txt"] or tables
    if not tables:
        raise InputError(f'{name} holds no table. Save it as "CSV UTF-8" or as .xlsx.')
    if len(tables) > 1:
        names = listed([str(path) for path in tables])
        raise InputError(f"{name} holds several tables ({names}). Unzip it, and give one.")
    return paths[tables[0]]
