"""Action vectors for audio that nobody has rated."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd
import soxr

from analysis.errors import InputError
from analysis.files import PathOrFile
from analysis.progress import Progress, silent
from analysis.sec import shipped
from analysis.sec.dataset import Dataset, Recording
from analysis.sec.deep import has_deep
from analysis.sec.features.cache import embed_window, embed_windows
from analysis.sec.features.encoders import Encoder, find_encoder
from analysis.sec.features.windows import Network, is_silent, steps, windows
from analysis.sec.prediction.estimates import Estimates, describe
from analysis.sec.prediction.model_file import About, Model, read_model, write_model
from analysis.sec.prediction.quality import TrainingOptions
from analysis.sec.ranges import at_rest, on_own_scales
from analysis.sec.sounds import Sound, named_sounds

STEP_SECONDS = 1.0
STEP_LIMITS = (0.25, 5)
EXTRA_COLUMNS = ("uncertainty", "description", "unfamiliar")


class PredictionWarning(UserWarning):
    """A file was skipped, or a lesser model ran. The result's `attrs` say so too."""


@dataclass(frozen=True)
class Predictor:
    model: Model
    about: About

    @property
    def actions(self) -> Sequence[str]:
        return self.about.actions

    @property
    def encoder(self) -> str:
        return "+".join(self.about.encoders)

    @property
    def name(self) -> str:
        """What results call the model."""
        encoders = "+".join(name.rsplit("@", 1)[0] for name in self.about.encoders)
        return self.about.name or f"a study's own, with the encoder {encoders}"

    @property
    def quality(self) -> dict[str, Any]:
        return self.about.quality

    def save(self, path: Path | str) -> None:
        write_model(Path(path), self.model, self.about)

    def predict(
        self,
        audio: Any,
        progress: Progress = silent,
        *,
        rate: float | None = None,
        timeline: bool = False,
        step: float = STEP_SECONDS,
        skip_bad: bool = True,
    ) -> pd.DataFrame:
        """As the function `predict`. Without `skip_bad`, the first bad file raises."""
        if not STEP_LIMITS[0] <= step <= STEP_LIMITS[1]:
            raise InputError("The step must be from {} to {} seconds.".format(*STEP_LIMITS))
        sounds = named_sounds(audio, rate)
        self.networks()  # a missing encoder is no fault of the first file
        read = partial(self._timeline, step=step) if timeline else self._whole
        rows, skipped = _read_each(sounds, read, progress, skip_bad)
        times = [self._column(name) for name in ("start", "end") if timeline]
        extra = map(self._column, EXTRA_COLUMNS)
        frame = pd.DataFrame(rows, columns=["filename", *times, *self.actions, *extra])
        if self.about.name:  # which shipped model runs depends on the installation
            frame[self._column("model")] = self.about.name
        frame.attrs = {"model": self.name, "skipped": skipped}
        return frame

    def predict_clips(
        self, recordings: Mapping[str, Recording], cache: Path | None, progress: Progress = silent
    ) -> Estimates:
        """The same for a study's clips, whose embeddings are cached, on the model's one scale."""
        count, size = len(recordings), self.about.stretch_windows
        found = Estimates.empty(count, len(self.actions))
        embedded = [
            embed_windows(recordings, _encoder(name), cache) for name in self.about.encoders
        ]
        for row, blocks in enumerate(zip(*embedded, strict=True)):
            starts = range(0, min(map(len, blocks)), size)
            means = [
                np.array([block[at : at + size].mean(axis=0, dtype="f4") for at in starts])
                for block in blocks
            ]
            for whole, part in zip(found, self.model.predict(means).peak(), strict=True):
                whole[row] = part
            progress("Predicting", row + 1, count)
        return found

    def networks(self) -> list[Network]:
        return [_encoder(name).network for name in self.about.encoders]

    def _whole(self, file: PathOrFile) -> list[list[Any]]:
        parts = zip(*self._stretches(file), strict=True)
        return [self._cells(*Estimates(*map(np.concatenate, parts)).peak())]

    def _stretches(self, file: PathOrFile) -> Iterator[Estimates]:
        """Estimates for one stretch after another, each as long as the longest training clip."""
        remaining = windows(file, self._rate())
        while stretch := list(islice(remaining, self.about.stretch_windows)):
            yield self._estimate(stretch)

    def _timeline(self, file: PathOrFile, step: float) -> list[list[Any]]:
        rows = []
        for start, end, window in steps(file, self._rate(), step):
            cells = self._cells(*self._estimate([window]).peak())
            rows.append([round(start, 3), round(end, 3), *cells])
        return rows

    def _estimate(self, stretch: list[np.ndarray]) -> Estimates:
        if all(map(is_silent, stretch)):
            return Estimates.empty(1, len(self.actions))
        encoders = map(_encoder, self.about.encoders)
        blocks = [_mean_embedding(encoder, stretch, self._rate()) for encoder in encoders]
        if sum(block.size for block in blocks) != self.model.width:
            raise InputError("The model does not fit the encoder that it names.")
        return self.model.predict(blocks)

    def _cells(self, vector: np.ndarray, uncertainty: float, unfamiliar: bool) -> list[Any]:
        top, ranges = self.model.top, self.about.ranges
        if any(vector):
            words = describe(vector, self.actions, top, ranges)
        else:
            words, vector = "silence", at_rest(len(vector), top, ranges)
        own = on_own_scales(vector, top, ranges)
        numbers = np.append(own, uncertainty).astype(float).round(2).tolist()
        return [*numbers, words, bool(unfamiliar)]

    def _rate(self) -> int:
        return max(network.rate for network in self.networks())

    def _column(self, name: str) -> str:
        """An action keeps its name, so a column of ours with the same name gains a prefix."""
        return self._column(f"prediction_{name}") if name in self.actions else name


def predict(
    audio: Any,
    *,
    rate: float | None = None,
    model: PathOrFile | None = None,
    timeline: bool = False,
    step: float = STEP_SECONDS,
) -> pd.DataFrame:
    """A row for each sound: `filename`, the actions, `uncertainty`, `description`, `unfamiliar`.

    `audio` is a path, a folder, an open file, or an array or tensor of samples at `rate`; or a
    list of those, or a mapping from names to them. `model` is as for `load_predictor`. A
    `timeline` has a row for each `step` seconds, with its `start` and `end`.

    A file that cannot be read is left out with a warning. The frame's `attrs` hold the reasons
    under `skipped`, and the `model` that ran, which for a shipped one is also the last column.
    """
    return load_predictor(model).predict(audio, rate=rate, timeline=timeline, step=step)


def load_predictor(file: PathOrFile | None = None) -> Predictor:
    """A predictor file, or the shipped "small" or "deep". By default the best that can run."""
    if file is None:
        return _best_shipped()
    if isinstance(file, str | Path) and str(file) in shipped.MODELS and not Path(file).is_file():
        return _shipped(str(file))
    return Predictor(*read_model(file))


def train_predictor(dataset: Dataset, **options: Unpack[TrainingOptions]) -> Predictor:
    """Learn from every rated clip. The predictor's `quality` comes from cross-validation."""
    from analysis.sec.prediction.training import train

    return Predictor(*train(dataset, **options))


def _best_shipped() -> Predictor:
    if has_deep():
        try:
            _shipped("deep").networks()
        except InputError as error:
            warnings.warn(f"{error} The small model runs instead.", PredictionWarning, stacklevel=3)
        else:
            return _shipped("deep")
    return _shipped("small")


@cache
def _shipped(name: str) -> Predictor:
    return Predictor(*read_model(shipped.model_path(name)))


@cache
def _encoder(name: str) -> Encoder:
    """Shared, so that weights load once. A name holds its revision, so it cannot go stale."""
    return find_encoder(name)


def _read_each(
    sounds: list[Sound],
    read: Callable[[PathOrFile], list[list[Any]]],
    progress: Progress,
    skip_bad: bool,
) -> tuple[list[list[Any]], dict[str, str]]:
    rows, skipped = [], {}
    for done, sound in enumerate(sounds, start=1):
        try:
            rows += [[sound.name, *row] for row in read(sound.file())]
        except InputError as error:
            if len(sounds) == 1 or not skip_bad:
                raise
            skipped[sound.name] = str(error)
        progress("Predicting", done, len(sounds))
    if skipped and not rows:
        raise InputError(f"None of the {len(sounds):,} sounds can be read. {min(skipped.values())}")
    for name, reason in skipped.items():
        warnings.warn(f"Skipped {name}: {reason}", PredictionWarning, stacklevel=4)
    return rows, skipped


def _mean_embedding(encoder: Encoder, stretch: list[np.ndarray], rate: int) -> np.ndarray:
    if rate != encoder.network.rate:
        stretch = [soxr.resample(window, rate, encoder.network.rate) for window in stretch]
    rows = [embed_window(encoder, window) for window in stretch]
    return np.array(rows, np.float32).mean(axis=0)[None]
