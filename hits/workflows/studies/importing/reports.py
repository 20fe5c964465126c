"""What both kinds of import share: their options, their record, and what they report."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict

from analysis.errors import InputError
from analysis.tables import Reading
from hits.models import Import
from hits.workflows.options import Options, option
from hits.workflows.studies.access import Actor

SHOWN = 10  # problems
FIRST_ROWS = 5

# `import` is a keyword, so this key cannot be declared in a class.
Recorded = TypedDict("Recorded", {"import": int | None})  # None in a dry run


class Counts(TypedDict):
    added: int
    updated: int
    removed: int
    unchanged: int


class Understood(TypedDict):
    header: list[str]
    columns: dict[str, str]  # by role


class Report(Recorded, Counts, Understood):
    skipped: int  # rows of the table
    kept: list[str]  # its further columns
    rows: list[list[Any]]  # a header and the first rows, as they were understood
    warnings: list[str]


class ClipImport(Report):
    unlisted: int  # audio files that the metadata does not name
    skipped_files: int  # files that are not audio
    tables: list[str]  # those of them that could be the metadata


class RatingImport(Report):
    other_side: int  # rows that the file marks as the lab's in a crowd import, or the reverse


class RefusedImportError(InputError):
    """It carries the table's columns, among which the console lets the user choose again."""

    def __init__(self, message: str, understood: Understood) -> None:
        super().__init__(message)
        self.understood = understood


class ImportOptions(Options):
    dry_run: bool = option(False, "Report what would happen, and store nothing.")
    column: tuple[str, ...] = option(
        (), "ROLE=NAME, for each column that is not recognised. ROLE= leaves a role without one."
    )
    ignore_folders: bool = option(
        False, label="Find clips by their file names, whatever the folder"
    )

    def reading(self) -> Reading:
        chosen = {}
        for choice in self.column:
            role, equals, name = choice.partition("=")
            if not equals or role.strip() in chosen:
                raise InputError(f"{choice!r}: give each role once, as ROLE=NAME.")
            chosen[role.strip()] = name.strip()
        return Reading(chosen)


@contextmanager
def showing_columns(reading: Reading) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        understood = Understood(header=reading.header, columns=reading.columns)
        raise RefusedImportError(str(error), understood) from error


def refuse(problems: Sequence[str], advice: str = "") -> None:
    """Raise if there are problems, naming the first few."""
    if problems:
        more = [f"... and {len(problems) - SHOWN:,} more."] if len(problems) > SHOWN else []
        closing = f"Nothing was imported. {advice}".strip()
        raise InputError("\n".join([*problems[:SHOWN], *more, closing]))


def printable(name: str) -> str:
    """A file's name, with any bytes that are not UTF-8 spelled out."""
    return os.fsencode(name).decode(errors="backslashreplace")


def lies_on_the_server(actor: Actor, path: object) -> bool:
    """An upload lies in a job's scratch folder, which says nothing of where it came from."""
    return isinstance(path, Path) and actor.user is None and not actor.automatic


def draft(actor: Actor, kind: Import.Kind, files: Sequence[Path], lab: bool = False) -> Import:
    """The import's record, which is not saved yet."""
    name = ", ".join(printable(Path(getattr(file, "name", "")).name or ".") for file in files)
    folder = ""
    if files and lies_on_the_server(actor, files[0]):
        folder = hashlib.sha256(bytes(files[0].resolve().parent)).hexdigest()[:16]
    return Import(
        study=actor.study, user=actor.user, kind=kind, name=name[:300], folder=folder, lab=lab
    )


def counts_of(record: Import) -> Counts:
    return Counts(
        added=record.added,
        updated=record.updated,
        removed=record.removed,
        unchanged=record.unchanged,
    )


def summary(counts: Counts) -> str:
    removed = f"{counts['removed']:,} removed, " if counts["removed"] else ""
    return (
        f"{counts['added']:,} added, {counts['updated']:,} updated, {removed}"
        f"{counts['unchanged']:,} unchanged"
    )


def log(actor: Actor, record: Import) -> None:
    """Viewers read the log, so it leaves out the file's name, which may be a rater's."""
    side = ", from the lab" * record.lab
    actor.log(f"imported {record.kind}", f"Import {record.pk}{side}: {summary(counts_of(record))}.")


def report(record: Import, reading: Reading, rows: list[dict[str, Any]]) -> Report:
    names = list({name: None for row in rows for name in row})
    return {
        "import": record.pk,
        **counts_of(record),
        "skipped": reading.skipped,
        "header": reading.header,
        "columns": reading.columns,
        "kept": reading.kept,
        "rows": [names, *([row.get(name) for name in names] for row in rows)] if rows else [],
        "warnings": reading.warnings,
    }
