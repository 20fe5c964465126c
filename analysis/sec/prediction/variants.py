"""Altered copies and mixtures of rated clips, which teach a model what real recordings are like."""

import hashlib
import io
from collections.abc import Callable

import numpy as np
import soundfile
import soxr
from scipy import fft, signal

from analysis.audio import read_audio
from analysis.sec.dataset import Recording

RATE = 16_000
# Raise this when a recipe changes, so that cached embeddings of the old sounds are not used.
RECIPES_VERSION = 1

Recipe = Callable[..., np.ndarray]  # takes a random generator, then the samples of each source


def derived(recipe: Recipe, *sources: Recording, take: int = 0) -> Recording:
    """A recording that is made when it is opened. Its sources and take decide every sample."""
    parts = [RECIPES_VERSION, recipe.__name__, take, *(source.digest for source in sources)]
    digest = hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()

    def make() -> io.BytesIO:
        samples = recipe(np.random.default_rng(int(digest, 16)), *map(_samples, sources))
        file = io.BytesIO()
        soundfile.write(file, samples / (np.abs(samples).max() or 1), RATE, "FLOAT", format="WAV")
        return file

    return Recording(digest, make)


def altered(random: np.random.Generator, samples: np.ndarray) -> np.ndarray:
    """The sound as another microphone in another place might have caught it.

    Half of the copies are brief, whatever their kind. Without them, a model learns that a short
    sound is whatever the study's few short clips were.
    """
    samples = soxr.resample(samples, RATE, RATE * random.uniform(0.92, 1.08))[: len(samples)]
    if random.random() < 0.5:
        samples = loudest(samples, np.exp(random.uniform(np.log(0.3), np.log(2.5))))
    else:
        samples = np.pad(samples, (int(random.integers(RATE // 4)), 0))[: max(len(samples), RATE)]
    if random.random() < 0.2:
        samples = reverberant(random, samples, random.uniform(0.2, 1))
    if random.random() < 0.4:
        samples = noisy(random, samples, random.uniform(8, 30), slope=random.uniform(0, 2))
    if random.random() < 0.35:
        low, high = random.uniform(100, 450), random.uniform(2800, 5000)
        samples = band_limited(samples, low, high, order=int(random.integers(3, 11)))
    return samples


def mixed(random: np.random.Generator, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two sounds at once, within 4 dB of each other."""
    second = np.roll(second, random.integers(len(second)) * random.integers(2))
    return overlaid(first, second, random.uniform(-4, 4))


def overlaid(first: np.ndarray, second: np.ndarray, decibels: float = 0) -> np.ndarray:
    both = np.zeros(max(len(first), len(second)))
    both[: len(first)] += first / _level(first)
    both[: len(second)] += second / _level(second) * 10 ** (decibels / 20)
    return both


def loudest(samples: np.ndarray, seconds: float) -> np.ndarray:
    size = min(len(samples), round(seconds * RATE))
    energy = np.cumulative_sum(samples.astype(float) ** 2, include_initial=True)
    start = np.argmax(energy[size:] - energy[:-size])
    return samples[start : start + size]


def noisy(
    random: np.random.Generator, samples: np.ndarray, decibels: float, slope: float
) -> np.ndarray:
    """With noise this far below the sound. A slope of 0 is white, 1 is pink and 2 is brown."""
    hertz = np.maximum(fft.rfftfreq(len(samples), 1 / RATE), 30)
    spectrum = fft.rfft(random.standard_normal(len(samples))) * hertz ** (-slope / 2)
    noise = fft.irfft(spectrum, len(samples))
    return samples + noise / _level(noise) * _level(samples) * 10 ** (-decibels / 20)


def reverberant(random: np.random.Generator, samples: np.ndarray, seconds: float) -> np.ndarray:
    """In a room whose echoes are as strong as the sound, and fall by 60 dB in this time."""
    size = round(seconds * RATE)
    echoes = random.standard_normal(size) * np.logspace(0, -3, size)
    response = np.concatenate([[1], echoes / np.linalg.norm(echoes)])
    return signal.fftconvolve(samples, response)[: len(samples)]


def band_limited(samples: np.ndarray, low: float, high: float, order: int) -> np.ndarray:
    sections = signal.butter(order, (low, high), "bandpass", fs=RATE, output="sos")
    # The offset keeps a filter that rings out in silence from denormal numbers, which are slow.
    return signal.sosfilt(sections, samples.astype(float) + 1e-20)


def _level(samples: np.ndarray) -> float:
    return max(float(np.sqrt(np.mean(samples**2))), 1e-9)


def _samples(recording: Recording) -> np.ndarray:
    with recording.open() as file:
        return read_audio(file, rate=RATE)


def partners(folds: np.ndarray, seed: int, take: int) -> np.ndarray:
    """For each clip, another of its fold to mix it with. A clip alone in its fold gets itself."""
    random, found = np.random.default_rng([seed, take]), np.empty(len(folds), int)
    for fold in np.unique(folds):
        ring = random.permutation(np.flatnonzero(folds == fold))
        found[ring] = np.roll(ring, 1)
    return found
