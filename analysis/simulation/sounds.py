"""Synthetic clips for the demo study, so that it needs no download."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from analysis.audio.wav import wav_bytes
from analysis.protocol import ACTION_NAMES

RATE = 22_050
FOLDS = 5
_RMS, _PEAK = 0.08, 0.7


class Sound(NamedTuple):
    filename: str
    category: str
    fold: int
    wav: bytes
    scores: dict[str, int]  # for all 20 actions: what it was made to suggest, not anyone's rating


def demo_sounds(seed: int = 0) -> list[Sound]:
    """Five takes of eight kinds of sound, one take in each fold, each of 2 to 3 seconds."""
    random = np.random.default_rng(seed)
    sounds = []
    for category, (make, suggested) in _KINDS.items():
        for fold in range(1, FOLDS + 1):
            time = _time(random.integers(10, 16) / 5)
            wav = wav_bytes(_mastered(make(random, time), time), RATE)
            scores = dict.fromkeys(ACTION_NAMES, 0) | suggested
            sounds.append(Sound(f"{category}-{fold}.wav", category, fold, wav, scores))
    return sounds


def _drips(random: Generator, time: np.ndarray) -> np.ndarray:
    track, pitch = np.zeros_like(time), random.uniform(700, 1300)
    for start in _beats(random, time, random.uniform(0.35, 0.6)):
        _add(track, start, _noise(random, _time(0.004), 2000, 7000) * 0.05)
        _add(track, start + 0.01, _bubble(pitch * random.uniform(0.85, 1.2), 0.022, rise=14))
    return track


def _knocks(random: Generator, time: np.ndarray) -> np.ndarray:
    track, blow = np.zeros_like(time), _time(0.15)
    modes = random.uniform(170, 340) * np.array([1, 1.6, 2.5, 3.9, 5.7])
    for beat, start in enumerate(_beats(random, time, random.uniform(0.17, 0.26))):
        if beat % 4 < 3:
            click = _noise(random, blow, 500, 4000) * np.exp(-blow / 0.004) * 0.5
            _add(track, start, random.uniform(0.6, 1) * (_struck(blow, modes, 0.025) + click))
    return track


def _bell(random: Generator, time: np.ndarray) -> np.ndarray:
    track = np.zeros_like(time)
    modes = random.uniform(500, 1100) * np.array([1, 1.004, 2, 2.76, 4.07, 5.4])
    ring = _struck(time, modes, random.uniform(0.5, 0.9))
    for start in _beats(random, time, random.uniform(0.7, 1.2)):
        _add(track, start, ring * random.uniform(0.7, 1))
    return track


def _scrapes(random: Generator, time: np.ndarray) -> np.ndarray:
    speed = np.abs(np.sin(np.pi * time / random.uniform(0.35, 0.6)))
    # A rough surface: ridges pass faster in the middle of each stroke.
    ridges = (np.cumsum(speed) * random.uniform(70, 130) / RATE) % 1
    grit = np.exp(-4 * ridges) * np.abs(_noise(random, time, 5, 200))
    centre = random.uniform(1200, 2400)
    body = _noise(random, time, centre, centre * 1.3) + _noise(random, time, 500, 6000)
    return body * speed**1.5 * (0.15 + grit)


def _wind(random: Generator, time: np.ndarray) -> np.ndarray:
    gust = 0.6 + 0.4 * np.sin(2 * np.pi * (random.uniform(0.3, 0.6) * time + random.random()))
    whistle = _noise(random, time, 2, 40) * _tone(random.uniform(450, 750) * (0.5 + gust))
    return gust**2 * (_noise(random, time, 100, random.uniform(500, 900)) + 0.7 * whistle)


def _sizzle(random: Generator, time: np.ndarray) -> np.ndarray:
    pops = random.random(len(time)) < random.uniform(80, 250) / RATE
    spits = np.convolve(pops * random.exponential(2, len(time)), np.exp(-_time(0.004) / 0.0007))
    return _noise(random, time, random.uniform(2200, 3500), 9000) * (0.5 + spits[: len(time)])


def _pouring(random: Generator, time: np.ndarray) -> np.ndarray:
    # The air left in a filling vessel resonates ever higher.
    resonance = random.uniform(350, 550) * 2 ** (time / time[-1])
    track = 0.25 * _noise(random, time, 3, 50) * _tone(resonance)
    track += 0.06 * _noise(random, time, 800, 6000)
    for start in random.uniform(0, time[-1], round(90 * time[-1])):
        pitch = 400 * 2 ** random.uniform(0, 2.7)
        _add(track, start, random.uniform(0.1, 0.9) * _bubble(pitch, 8 / pitch, rise=12))
    return track


def _motor(random: Generator, time: np.ndarray) -> np.ndarray:
    speed = random.uniform(80, 150) * (1 - 0.6 * np.exp(-time / random.uniform(0.15, 0.4)))
    buzz = sum(_tone(speed * harmonic) / harmonic**0.7 for harmonic in range(1, 13))
    return (buzz + 0.15 * _noise(random, time, 300, 4000)) * (1 + 0.3 * _tone(speed / 6))


_KINDS: dict[str, tuple[Callable[[Generator, np.ndarray], np.ndarray], dict[str, int]]] = {
    "drips": (_drips, {"dripping": 4, "splashing": 2, "tapping": 1}),
    "knocks": (_knocks, {"tapping": 4, "vibrating": 1}),
    "bell": (_bell, {"ringing": 4, "vibrating": 2, "tapping": 2}),
    "scrapes": (_scrapes, {"scraping": 4, "crumpling": 1}),
    "wind": (_wind, {"blowing": 4, "exhaling": 1, "wailing": 1}),
    "sizzle": (_sizzle, {"sizzling": 4, "crumpling": 1}),
    "pouring": (_pouring, {"pouring": 4, "splashing": 3, "dripping": 2}),
    "motor": (_motor, {"vibrating": 4, "rotating": 3}),
}


def _time(seconds: float) -> np.ndarray:
    return np.arange(round(seconds * RATE)) / RATE


def _beats(random: Generator, time: np.ndarray, period: float) -> np.ndarray:
    starts = np.arange(0.15, time[-1] - 0.3, period)
    return starts + random.uniform(-0.08, 0.08, len(starts)) * period


def _add(track: np.ndarray, start: float, event: np.ndarray) -> None:
    span = track[round(start * RATE) :][: len(event)]
    span += event[: len(span)]


def _tone(hertz: np.ndarray) -> np.ndarray:
    return np.sin(2 * np.pi * np.cumsum(hertz) / RATE)


def _noise(random: Generator, time: np.ndarray, low: float, high: float) -> np.ndarray:
    """Noise of unit power, mostly between two frequencies."""
    hertz = np.fft.rfftfreq(len(time), 1 / RATE)
    gain = hertz**3 / (hertz**3 + low**3) / (1 + (hertz / high) ** 3)
    noise = np.fft.irfft(gain * np.fft.rfft(random.standard_normal(len(time))), len(time))
    return noise / noise.std()


def _bubble(hertz: float, decay: float, rise: float) -> np.ndarray:
    """A bubble rings briefly, and its pitch rises as it nears the surface."""
    time = _time(6 * decay)
    return _tone(hertz * (1 + rise * time)) * np.exp(-time / decay)


def _struck(time: np.ndarray, modes: np.ndarray, decay: float) -> np.ndarray:
    """A struck object, whose higher modes are weaker and die sooner."""
    ratios = (modes / modes[0])[:, None]
    partials = np.sin(2 * np.pi * modes[:, None] * time) * np.exp(-time * ratios**0.7 / decay)
    return (partials / ratios**0.7).sum(axis=0)


def _mastered(track: np.ndarray, time: np.ndarray) -> np.ndarray:
    faded = track * np.minimum(1, np.minimum(time / 0.05, time[::-1] / 0.2))
    return faded * min(_RMS / faded.std(), _PEAK / np.abs(faded).max())
