"""The predictors that come with actionvec. CARD.md describes them, and `training/` makes them."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

import numpy as np

FOLDER = Path(__file__).parent
MODELS = ("small", "deep")
# A Bloom filter of the training clips' names and checksums. It recognises them without listing
# them, and mistakes about one other clip in a billion for one.
HEARD = FOLDER / "heard.bin"
BITS, HASHES = 176_000, 30


def model_path(name: str) -> Path:
    return FOLDER / f"{name}.safetensors"


def count_heard(digests: Mapping[str, str]) -> int:
    """How many of these clips, given as name and SHA-256, the predictors were trained on."""
    bits = np.unpackbits(np.frombuffer(HEARD.read_bytes(), np.uint8))
    return sum(any(bits[each].all() for each in _places(*clip)) for clip in digests.items())


def heard_filter(digests: Mapping[str, str]) -> bytes:
    bits = np.zeros(BITS, bool)
    for clip in digests.items():
        bits[np.concatenate(list(_places(*clip)))] = True
    return np.packbits(bits).tobytes()


def _places(filename: str, digest: str) -> Iterable[np.ndarray]:
    for key in (PurePosixPath(filename).stem.lower(), digest):
        yield np.frombuffer(hashlib.shake_128(key.encode()).digest(4 * HASHES), "<u4") % BITS
