"""Mixing channels to mono without letting them cancel each other.

The mix is the channels' average. But a miswired microphone, or a sound from behind in ambisonics,
puts opposite signals in two channels, and their average is silence. Where that happens, the
opposed channels are inverted first.
"""

from collections.abc import Iterable, Iterator

import numpy as np

# Channels are inverted for a second at a time, if that makes the mix this many times as powerful
# (6 dB). Two equally loud channels reach that at a correlation of -0.6.
GAIN_FOR_A_SECOND = 4
# Unrelated channels oppose each other by chance for a moment, so a part needs more (20 dB).
PARTS_PER_SECOND = 10
GAIN_FOR_A_PART = 100
FADE_SECONDS = 0.005


def mono(blocks: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
    """Blocks of frames x channels, as blocks of frames x 1."""
    last_frame = last_weights = None
    for part, weights in _weighted_parts(blocks, rate):
        mix = part @ weights[:, None]
        if last_frame is not None and (step := last_frame @ (last_weights - weights)):
            # A change of weights would click, so the step that it makes is faded out.
            fade = np.linspace(step, 0, min(len(mix), round(FADE_SECONDS * rate)), dtype="f4")
            mix[: len(fade), 0] += fade
        last_frame, last_weights = part[-1], weights
        yield mix


def regroup(blocks: Iterable[np.ndarray], size: int, shortest: int = 1) -> Iterator[np.ndarray]:
    """The same frames in blocks of this size. A remainder under `shortest` joins the last block."""
    held, count = [], 0
    for block in blocks:
        held.append(block)
        count += len(block)
        if count >= size + shortest:
            *whole, rest = np.split(np.concatenate(held), range(size, count - shortest + 1, size))
            yield from whole
            held, count = [rest], len(rest)
    if count:
        yield np.concatenate(held)


def _weighted_parts(
    blocks: Iterable[np.ndarray], rate: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for second in regroup(blocks, rate, shortest=rate):
        parts = np.array_split(second, max(1, PARTS_PER_SECOND * len(second) // rate))
        covariances = [_covariance(part) for part in parts]
        average = np.full(second.shape[1], 1 / second.shape[1], np.float32)
        usual = _aligned(average, np.sum(covariances, axis=0), GAIN_FOR_A_SECOND)
        for part, covariance in zip(parts, covariances, strict=True):
            yield part, _aligned(usual, covariance, GAIN_FOR_A_PART)


def _covariance(part: np.ndarray) -> np.ndarray:
    channels = np.array(part.T, float, order="C")
    channels -= channels.mean(axis=1, keepdims=True)
    return channels @ channels.T


def _aligned(weights: np.ndarray, covariance: np.ndarray, gain: float) -> np.ndarray:
    """Weights that make each channel agree with the loudest, if they gain this much over these."""
    signs = np.copysign(1, covariance[covariance.diagonal().argmax()], dtype="f4")
    aligned = np.abs(weights) * signs * signs[0]  # the first channel always keeps its sign
    louder = aligned @ covariance @ aligned > gain * (weights @ covariance @ weights)
    return aligned if louder else weights
