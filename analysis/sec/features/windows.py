"""Audio of any length, cut into the windows that encoders take."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from analysis.audio import stream_audio
from analysis.files import PathOrFile

WINDOW_SECONDS = 5
SHORTEST_TAIL_SECONDS = 0.5
SILENCE = 1e-3  # -60 dB


class Network(NamedTuple):
    rate: int
    embed: Callable[[np.ndarray], np.ndarray]  # one window in, one vector out


def windows(file: PathOrFile, rate: int) -> Iterator[np.ndarray]:
    """At least one window, all of equal length, without the silent ones if there are others.

    A short clip is padded with silence; the last window of a long one overlaps the one before.
    """
    size = rate * WINDOW_SECONDS
    window = np.zeros(size, np.float32)
    heard = False
    for index, part in enumerate(stream_audio(file, rate=rate, seconds=WINDOW_SECONDS)):
        if index == 0:
            window = np.pad(part, (0, size - len(part)))
        elif len(part) < rate * SHORTEST_TAIL_SECONDS and heard:
            break
        else:
            window = np.concatenate([window[len(part) :], part])
        if np.abs(part).max() > SILENCE:
            heard = True
            yield window
    if not heard:
        yield window


def levelled(window: np.ndarray) -> np.ndarray:
    """The window at full scale, so that a recording's gain does not change its embedding."""
    return window / max(float(np.abs(window).max()), SILENCE)
