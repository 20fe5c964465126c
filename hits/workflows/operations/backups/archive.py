"""The backup's format: a zip file.

manifest.json   the format's version, the migrations that were applied, and what follows
secret_key      without which raters' tokens would be void
tables/NAME     a line of JSON for each batch of rows
files/NAME      everything in the default storage
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import NamedTuple, TypedDict
from zipfile import BadZipFile, ZipFile

from analysis.errors import InputError

FORMAT = 1
MANIFEST, KEY, TABLES, FILES = "manifest.json", "secret_key", "tables/", "files/"
LARGEST_TEXT = 2**28


class Table(TypedDict):
    columns: list[str]
    rows: int


class Manifest(NamedTuple):
    format: int
    made_at: str
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    files: int

    @property
    def rows(self) -> int:
        return sum(table["rows"] for table in self.tables.values())


@contextmanager
def opened(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Open a backup. Each part's checksum is verified as it is read, inside the block."""
    with path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                yield archive, _manifest(archive)
        except (BadZipFile, EOFError, LookupError, RuntimeError, TypeError, zlib.error) as error:
            raise damaged(error) from error
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise damaged(error) from error


def damaged(cause: object) -> InputError:
    return InputError(f"The file is damaged, or is not an actionvec backup: {cause}")


def read_text(archive: ZipFile, name: str) -> str:
    with archive.open(name) as member:
        return member.read(LARGEST_TEXT).decode()


def read_lines(archive: ZipFile, name: str) -> Iterator[str]:
    with TextIOWrapper(archive.open(name), "ascii") as member:
        while line := member.readline(LARGEST_TEXT):
            yield line


def stored_names(archive: ZipFile) -> list[str]:
    return [name.removeprefix(FILES) for name in archive.namelist() if name.startswith(FILES)]


def _manifest(archive: ZipFile) -> Manifest:
    fields = json.loads(read_text(archive, MANIFEST))
    if fields["format"] > FORMAT:
        raise InputError("A newer actionvec made this backup. Upgrade, then restore it.")
    manifest = Manifest(**fields)
    names = stored_names(archive)
    for name in names:
        if {"", ".", ".."} & set(name.replace("\\", "/").split("/")):
            raise InputError(f"The backup would write outside the installation, to {name!r}.")
        member = archive.getinfo(FILES + name)
        # We never compress files, so none can unpack to more than the archive's own size.
        if member.file_size != member.compress_size:
            raise damaged(f"{name!r} was repacked.")
    if len(set(names)) != manifest.files:
        raise damaged(f"it holds {len(set(names)):,} of its {manifest.files:,} files.")
    return manifest
