"""Embeddings made elsewhere, such as the paper's OpenL3."""

import zipfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from analysis.archives import ZIP_ERRORS
from analysis.errors import InputError
from analysis.files import MB
from analysis.tables import read_table
from analysis.tables.cells import unescape
from analysis.tables.table import FILENAME_COLUMNS

MAX_ARRAY_BYTES = 500 * MB
# These columns hold row numbers or labels, which would give the classifier its answers.
NOT_FEATURES = {"", "unnamed: 0", "fold", "target", "category", "class", "label"}


def read_embeddings(path: Path, filenames: Sequence[str]) -> np.ndarray:
    """A row for each clip, from a folder with an .npz for each or from one table."""
    rows = _folder_rows(path, filenames) if path.is_dir() else _table_rows(path)
    if missing := [name for name in filenames if name not in rows]:
        raise InputError(
            f"{path.name} has no embedding for {len(missing)} of {len(filenames)} clips, such as "
            f"{missing[0]}."
        )
    width = len(rows[filenames[0]])
    for name in filenames:
        if len(rows[name]) != width:
            raise InputError(
                f"The embedding of {name} has {len(rows[name])} values, but that of "
                f"{filenames[0]} has {width}."
            )
        if not np.isfinite(rows[name]).all():
            raise InputError(f"The embedding of {name} holds a value that is not a finite number.")
    return np.stack([rows[name] for name in filenames])


def _folder_rows(folder: Path, filenames: Sequence[str]) -> dict[str, np.ndarray]:
    """The `openl3` command names each file after its clip, with .npz for the extension."""
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.npz")}
    wanted = {name: f"{PurePosixPath(name).with_suffix('')}.npz" for name in filenames}
    return {name: _mean_frame(files[file]) for name, file in wanted.items() if file in files}


def _mean_frame(path: Path) -> np.ndarray:
    try:
        with zipfile.ZipFile(path) as archive:
            member = archive.getinfo("embedding.npy")
            if member.file_size > MAX_ARRAY_BYTES:
                raise ValueError(f"it is larger than the limit of {MAX_ARRAY_BYTES // MB} MB")
            with archive.open(member) as file:
                frames = np.atleast_2d(np.lib.format.read_array(file, allow_pickle=False))
        if frames.ndim != 2 or not frames.size or frames.dtype.kind not in "fiu":
            raise ValueError(f"it holds {frames.dtype} in the shape {frames.shape}")
    except (*ZIP_ERRORS, KeyError, MemoryError) as error:
        raise InputError(
            f"{path.name} needs an array `embedding` of frames x values: {error}"
        ) from error
    return frames.mean(axis=0, dtype=np.float32)


def _table_rows(path: Path) -> dict[str, np.ndarray]:
    rows = {}
    with read_table(path, FILENAME_COLUMNS) as table:
        filename = table.require(*FILENAME_COLUMNS)
        columns = [
            position
            for position, name in enumerate(table.header)
            if position != filename and name.strip().lower() not in NOT_FEATURES
        ]
        if not columns:
            raise InputError(f"{table.name} has no columns of embedding values.")
        for number, cells in table.rows:
            if (name := unescape(cells[filename])) in rows:
                table.report(number, f"{name} occurs twice", filename)
            values = []
            for position in columns:
                try:
                    values.append(float(cells[position].replace(",", ".")))
                except ValueError:
                    table.report(number, "is not a number", position)
            rows[name] = np.array(values, np.float32)
    return rows
