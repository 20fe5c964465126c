"""Embeddings of a study's clips, computed once for each recording and encoder."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs

from analysis.errors import InputError
from analysis.files import replacing
from analysis.progress import Progress, silent
from analysis.sec.dataset import Recording
from analysis.sec.features.encoders import Encoder
from analysis.sec.features.windows import windows

CACHE_LAYOUT = 1


class Embeddings(NamedTuple):
    values: np.ndarray  # clips x values: the mean over each clip's windows
    most_windows: int


def default_cache() -> Path:
    return platformdirs.user_cache_path("actionvec")


def embed_clips(
    recordings: Mapping[str, Recording],
    encoder: Encoder,
    cache: Path | None = None,
    progress: Progress = silent,
) -> Embeddings:
    values, most_windows = np.empty((0, 0), np.float16), 1
    for row, rows in enumerate(embed_windows(recordings, encoder, cache, progress)):
        if row == 0:
            values = np.empty((len(recordings), rows.shape[1]), np.float16)
        values[row] = rows.mean(axis=0, dtype=np.float32)
        most_windows = max(most_windows, len(rows))
    return Embeddings(values, most_windows)


def embed_windows(
    recordings: Mapping[str, Recording],
    encoder: Encoder,
    cache: Path | None = None,
    progress: Progress = silent,
) -> Iterator[np.ndarray]:
    """Each clip's windows x values. They are stored at once, so an interrupted run resumes."""
    settings = hashlib.sha256(f"{CACHE_LAYOUT} {encoder.name}".encode()).hexdigest()
    folder = (cache or default_cache()) / "features" / settings[:16]
    folder.mkdir(parents=True, exist_ok=True)
    step = f"Embedding with {encoder.name.rsplit('@', 1)[0]}"
    for done, (filename, recording) in enumerate(recordings.items(), start=1):
        path = folder / f"{recording.digest}.npy"
        try:
            rows = np.load(path, allow_pickle=False)
        except (OSError, ValueError, EOFError):
            rows = _embed(filename, recording, encoder)
            with replacing(path) as file:
                np.save(file, rows)
        progress(step, done, len(recordings))
        yield rows


def embed_window(encoder: Encoder, window: np.ndarray) -> np.ndarray:
    """The embedding in 16 bits, which halves the memory that a large study needs."""
    limit = np.finfo(np.float16).max
    return encoder.network.embed(window).clip(-limit, limit).astype(np.float16)


def _embed(filename: str, recording: Recording, encoder: Encoder) -> np.ndarray:
    rate = encoder.network.rate
    try:
        with recording.open() as file:
            return np.stack([embed_window(encoder, window) for window in windows(file, rate)])
    except (InputError, OSError) as error:
        raise InputError(f"The audio of {filename} cannot be read. {error}") from error
