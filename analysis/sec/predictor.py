"""Action vectors for audio that nobody has rated."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd
import soxr

from analysis.errors import InputError
from analysis.files import PathOrFile, display_name
from analysis.progress import Progress, silent
from analysis.sec.dataset import Dataset
from analysis.sec.explain import describe
from analysis.sec.features.cache import embed_window
from analysis.sec.features.encoders import Encoder, find_encoder
from analysis.sec.features.windows import windows
from analysis.sec.prediction.model_file import About, read_model, rounded, write_model
from analysis.sec.prediction.quality import TrainingOptions, gather_examples, quality
from analysis.sec.prediction.regression import Estimates, VectorModel

MAX_STRETCH_WINDOWS = 6
EXTRA_COLUMNS = ("uncertainty", "description", "unfamiliar")


@dataclass(frozen=True)
class Predictor:
    model: VectorModel
    about: About

    @property
    def actions(self) -> Sequence[str]:
        return self.about.actions

    @property
    def encoder(self) -> str:
        return "+".join(self.about.encoders)

    @property
    def quality(self) -> dict[str, Any]:
        return self.about.quality

    def save(self, path: Path | str) -> None:
        write_model(Path(path), self.model, self.about)

    def predict(
        self, audio: Iterable[PathOrFile] | Mapping[str, PathOrFile], progress: Progress = silent
    ) -> pd.DataFrame:
        """The columns `filename`, the actions and, always last, the three `EXTRA_COLUMNS`.

        `audio` holds paths or open files. Give a mapping to choose their names.
        """
        if isinstance(audio, Mapping):
            named = list(audio.items())
        else:
            files = [audio] if isinstance(audio, str | Path) else audio
            named = [(display_name(file), file) for file in files]
        rows = []
        for done, (name, file) in enumerate(named, start=1):
            vector, uncertainty, unfamiliar = self._estimate(file)
            words = describe(vector, self.actions, self.model.top)
            rows.append([name, *vector.round(2), round(uncertainty, 2), words, unfamiliar])
            progress("Predicting", done, len(named))
        extra = [_unused(name, self.actions) for name in EXTRA_COLUMNS]
        return pd.DataFrame(rows, columns=["filename", *self.actions, *extra])

    def _estimate(self, file: PathOrFile) -> tuple[np.ndarray, float, bool]:
        """Raters say what produced "at least part" of a sound, so each action keeps its peak."""
        parts = zip(*self._stretches(file), strict=True)
        vectors, uncertainty, unfamiliar = map(np.concatenate, parts)
        return vectors.max(axis=0), float(uncertainty.max()), bool(unfamiliar.mean() >= 0.5)

    def _stretches(self, file: PathOrFile) -> Iterator[Estimates]:
        """Estimates for one stretch after another, each as long as the longest training clip."""
        rate = max(encoder.network.rate for encoder in self._encoders)
        remaining = windows(file, rate)
        while stretch := list(islice(remaining, self.about.stretch_windows)):
            blocks = [_mean_embedding(encoder, stretch, rate) for encoder in self._encoders]
            if sum(block.size for block in blocks) != self.model.basis.landmarks.shape[1]:
                raise InputError("The model does not fit the encoder that it names.")
            yield self.model.predict(blocks)

    @cached_property
    def _encoders(self) -> list[Encoder]:
        return [find_encoder(name) for name in self.about.encoders]


def _unused(column: str, actions: Sequence[str]) -> str:
    """An action keeps its name, so a column of ours with the same name gains a prefix."""
    return _unused(f"prediction_{column}", actions) if column in actions else column


def _mean_embedding(encoder: Encoder, stretch: list[np.ndarray], rate: int) -> np.ndarray:
    if rate != encoder.network.rate:
        stretch = [soxr.resample(window, rate, encoder.network.rate) for window in stretch]
    rows = [embed_window(encoder, window) for window in stretch]
    return np.array(rows, np.float32).mean(axis=0)[None]


def train_predictor(dataset: Dataset, **options: Unpack[TrainingOptions]) -> Predictor:
    """Learn from every rated clip. The predictor's `quality` comes from cross-validation."""
    examples = gather_examples(dataset, **options)
    vectors = examples.vectors
    predicted = pd.DataFrame(examples.held_out().vectors, vectors.index, vectors.columns)
    about = About(
        list(dataset.actions),
        list(examples.encoders),
        min(examples.most_windows, MAX_STRETCH_WINDOWS),
        quality(dataset, predicted),
    )
    return Predictor(rounded(examples.fit(np.arange(len(vectors)))), about)


def load_predictor(file: PathOrFile) -> Predictor:
    return Predictor(*read_model(file))
