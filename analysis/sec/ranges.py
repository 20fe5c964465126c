"""Models see every value of a vector from 0 to one `top`, so that all scales weigh the same.

Ranges hold each value's own lowest and highest. There are none if those are 0 and `top` already.
"""

from collections.abc import Sequence

import numpy as np

Ranges = Sequence[Sequence[float]]


def on_own_scales(vectors: np.ndarray, top: float, ranges: Ranges) -> np.ndarray:
    if not ranges:
        return vectors
    low, high = np.transpose(ranges)
    return low + vectors * (high - low) / top


def on_one_scale(vectors: np.ndarray, top: float, ranges: Ranges) -> np.ndarray:
    if not ranges:
        return vectors
    low, high = np.transpose(ranges)
    return (vectors - low) * top / (high - low)


def at_rest(width: int, top: float, ranges: Ranges) -> np.ndarray:
    """A model's vector that says least: each scale's bottom or, if it goes below 0, its 0."""
    return on_one_scale(np.zeros(width), top, ranges).clip(0, top)
