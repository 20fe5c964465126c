"""Samples to WAV, with nothing heavier than numpy."""

import io
import wave
from collections.abc import Iterable

import numpy as np

FULL_SCALE = 32768


def wav_bytes(samples: np.ndarray, rate: int) -> bytes:
    """A 16-bit PCM WAV without tags, from floats in [-1, 1]: (frames,) or (frames, channels)."""
    return wav_from_blocks([samples], rate, channels=1 if samples.ndim == 1 else samples.shape[1])


def wav_from_blocks(blocks: Iterable[np.ndarray], rate: int, channels: int) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as wav:
        wav.setnchannels(channels)
        wav.setsampwidth(2)
        wav.setframerate(rate)
        for block in blocks:
            scaled = block * FULL_SCALE
            np.clip(scaled.round(out=scaled), -FULL_SCALE, FULL_SCALE - 1, out=scaled)
            wav.writeframes(scaled.astype(np.int16).tobytes())
    return buffer.getvalue()
