"""Importing audio files and their metadata."""

import hashlib
import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypedDict

from django.core.files.base import ContentFile, File

from analysis.errors import InputError
from analysis.progress import Progress, silent
from analysis.tables import ClipRow, read_metadata
from hits.db import bulk
from hits.models import Clip, Role
from hits.workflows.options import Options, option
from hits.workflows.studies import audio, slots
from hits.workflows.studies.access import Actor
from hits.workflows.studies.importing.matching import Names, refuse

MAX_CLIPS = 1_000_000
LABELS = ("fold", "target", "category", "source")
COLUMNS = ("filename", *LABELS, "digest", "duration_ms")


class ClipFiles(Options):
    audio: Path | None = option(None, "Sound files in any usual format.", upload="audio")
    metadata: Path | None = option(
        None,
        "Optional. A table with filename and, for benchmarks, category and fold.",
        upload="table",
    )
    skip_missing: bool = option(False, label="Skip rows of the metadata that have no sound file")

    def __post_init__(self) -> None:
        if not (self.audio or self.metadata):
            raise InputError("Give audio files, a metadata file, or both.")


class ClipImport(TypedDict):
    added: int
    updated: int
    unchanged: int
    unlisted: int  # files in the folder that the metadata does not name


class Stored(NamedTuple):
    digest: str
    duration_ms: int


def import_clips(actor: Actor, options: ClipFiles, progress: Progress = silent) -> ClipImport:
    """Add the folder's clips or, with metadata, the clips that it lists.

    Audio and metadata may come in separate imports, in either order.
    """
    actor.require(Role.EDITOR)
    study, folder, metadata = actor.study, options.audio, options.metadata
    known = dict(study.clips.values_list("filename", "digest"))
    files = audio_files(folder) if folder else {}
    rows = read_metadata(metadata) if metadata else []
    in_folder = len(files)
    if folder and metadata:
        rows, files = _listed(rows, files, options.skip_missing)
    if len(known) + max(len(rows), len(files)) > MAX_CLIPS:
        raise InputError(f"A study can have at most {MAX_CLIPS:,} clips.")

    name_of = _study_names([row.filename for row in rows] or list(files), known)
    files = {name_of[name]: path for name, path in files.items()}
    stored = _store_all(files, known, progress)

    changes: dict[str, dict[str, object]] = {name: {} for name in name_of.values()}
    for row in rows:
        given = {label: getattr(row, label) for label in LABELS}
        changes[name_of[row.filename]] = {k: v for k, v in given.items() if v not in (None, "")}
    for name, file in stored.items():
        changes[name] |= file._asdict()
    added, updated = _save(actor, changes)
    unchanged, unlisted = len(changes) - added - updated, in_folder - len(files)
    return ClipImport(added=added, updated=updated, unchanged=unchanged, unlisted=unlisted)


def audio_files(folder: Path) -> dict[str, Path]:
    """The audio files by name; by path within the folder, if their names are not enough."""
    from analysis.audio import find_audio

    paths = find_audio(folder)
    if not paths:
        raise InputError(f"{folder.name or folder} holds no audio files.")
    files = {path.name: path for path in paths}
    if len(files) < len(paths):
        files = {path.relative_to(folder).as_posix(): path for path in paths}
    return files


def _listed(
    rows: list[ClipRow], files: dict[str, Path], skip_missing: bool
) -> tuple[list[ClipRow], dict[str, Path]]:
    names = Names(files)
    matches = [(row, names.find(row.filename)) for row in rows]
    found = [row._replace(filename=name) for row, name in matches if name]
    if not (skip_missing and found):
        refuse(
            [
                f"Metadata row {row.row}, column filename: {row.filename!r} has no audio file."
                for row, name in matches
                if not name
            ],
            "Add the files, remove the rows, or choose to skip missing files (--skip-missing).",
        )
    return found, {row.filename: files[row.filename] for row in found}


def _study_names(incoming: list[str], known: dict[str, str]) -> dict[str, str]:
    """What each incoming clip is called in the study, which may know it by another spelling."""
    names, name_of, problems = Names(known), {}, []
    taken: dict[str, str] = {}
    for written in incoming:
        name = name_of[written] = names.find(written) or written
        if name in taken:
            problems.append(f"{taken[name]!r} and {written!r} both mean the clip {name!r}.")
        taken[name] = written
    refuse(problems)
    return name_of


def _store_all(
    files: dict[str, Path], known: dict[str, str], progress: Progress
) -> dict[str, Stored]:
    """Store the audio that is new. No row points at it yet, so stopping here harms nothing."""
    stored, problems = {}, []
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
    try:
        jobs = {
            name: pool.submit(_store, path, known.get(name, "")) for name, path in files.items()
        }
        for done, (name, job) in enumerate(jobs.items(), 1):
            try:
                if file := job.result():
                    stored[name] = file
            except InputError as error:
                problems.append(str(error))
            progress("Importing audio", done, len(jobs))
    finally:
        pool.shutdown(cancel_futures=True)
    refuse(problems)
    return stored


def _store(path: Path, known_digest: str) -> Stored | None:
    from analysis.audio import browser_copy

    playable = None if known_digest else browser_copy(path)
    with path.open("rb") as original:
        digest = hashlib.file_digest(original, "sha256").hexdigest()
        if playable is None:
            if digest != known_digest:
                raise InputError(f"{path.name}: the study has a different sound by this name.")
            return None
        audio.store(audio.original_name(digest), File(original))
    audio.store(audio.playable_name(digest), ContentFile(playable.wav))
    return Stored(digest, playable.duration_ms)


def _save(actor: Actor, changes: dict[str, dict[str, object]]) -> tuple[int, int]:
    study = actor.study
    blank = {column: getattr(Clip(), column) for column in COLUMNS}
    with study.locked():
        existing = {clip["filename"]: clip for clip in study.clips.values("id", *COLUMNS)}
        new, updated = [], []
        for name, change in changes.items():
            if name not in existing:
                new.append((*(blank | change | {"filename": name}).values(), random.random()))
            elif existing[name] | change != existing[name]:
                updated.append(Clip(study=study, **existing[name] | change))
        bulk.insert(Clip, [*COLUMNS, "shuffle"], new, study_id=study.pk)
        Clip.objects.bulk_create(
            updated, update_conflicts=True, unique_fields=["id"], update_fields=COLUMNS[1:]
        )
        if new or updated:
            slots.recount(study.clips.exclude(digest=""))
            study.revise()
            actor.log("imported clips", f"{len(new):,} added, {len(updated):,} updated.")
    return len(new), len(updated)
