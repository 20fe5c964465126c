"""A folder of clips: what it holds, what its subfolders say, and storing its audio."""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from analysis.errors import InputError
from analysis.files import is_hidden
from analysis.progress import Progress
from analysis.tables.names import CONTAINERS
from analysis.tables.zipped import TABLE_SUFFIXES
from hits.workflows.studies import audio
from hits.workflows.studies.importing.reports import printable, refuse

Result = TypeVar("Result")

MAX_NAME = 500
_HELD_OUT = {"test", "testing", "val", "valid", "validation", "eval", "evaluation"}
_SPLITS = {"train", "training", "dev", "development", *_HELD_OUT}


class Contents(NamedTuple):
    """Everything goes by its path within the folder."""

    audio: dict[str, Path]
    others: list[str]

    @property
    def tables(self) -> list[str]:
        return [name for name in self.others if Path(name).suffix.lower() in TABLE_SUFFIXES]


def contents(folder: Path) -> Contents:
    from analysis.audio import find_audio

    start = len(str(folder / "x")) - 1
    found = {str(path)[start:]: path for path in find_audio(folder)}
    if not found:
        raise InputError(f"{printable(folder.name or str(folder))} holds no audio files.")
    refuse(
        [f"{printable(name)}: its name is not UTF-8." for name in found if name != printable(name)]
        + [
            f"{name}: its name is longer than {MAX_NAME}." for name in found if len(name) > MAX_NAME
        ],
        "Rename these files.",
    )
    others = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_hidden(name)]
        links = [name for name in folders if Path(parent, name).is_symlink()]
        paths = (str(Path(parent, name))[start:] for name in names + links if not is_hidden(name))
        others += [printable(path) for path in paths if path not in found]
    return Contents(found, sorted(others))


def folder_classes(names: Collection[str], known: Collection[str]) -> dict[str, str]:
    """Each file's class, if the folders look like classes rather than sites, folds or splits."""
    folders = {name: name.split("/")[:-1] for name in names}
    words = {part.casefold() for parts in folders.values() for part in parts}
    # On its own, `train` may well be the sound of one.
    ignored = CONTAINERS | (_SPLITS if words & _HELD_OUT else set())
    classes = {}
    for name, parts in folders.items():
        if telling := [part for part in parts if part.casefold() not in ignored]:
            classes[name] = telling[-1]
    found = set(classes.values())
    if len({re.sub(r"\d+", "", name) for name in found}) > 1:
        return classes
    return {name: label for name, label in classes.items() if label in known}


def digests(files: Mapping[str, Path], progress: Progress) -> dict[str, str]:
    def digest(name: str) -> str:
        try:
            with files[name].open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"{name} cannot be opened: {error.strerror}.") from error

    return _for_each(files, digest, "Reading audio", progress)


def durations(files: Mapping[str, Path], progress: Progress, *, store: bool) -> dict[str, int]:
    """Decode the files, and store them. No row points at them yet, so stopping harms nothing."""
    from analysis.audio import browser_copy

    def duration(name: str) -> int:
        return (audio.store_sound(files[name]) if store else browser_copy(files[name])).duration_ms

    return _for_each(files, duration, "Importing audio" if store else "Checking audio", progress)


def _for_each(
    names: Collection[str], work: Callable[[str], Result], step: str, progress: Progress
) -> dict[str, Result]:
    results, problems = {}, []
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
    try:
        jobs = {name: pool.submit(work, name) for name in names}
        for done, (name, job) in enumerate(jobs.items(), 1):
            try:
                results[name] = job.result()
            except InputError as error:
                folder, file = name.rpartition("/")[::2]
                named = folder and str(error).startswith(file)
                problems.append(f"{folder}/{error}" if named else str(error))
            progress(step, done, len(jobs))
    finally:
        pool.shutdown(cancel_futures=True)
    refuse(problems)
    return results
