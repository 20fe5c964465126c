import io
from collections import Counter

import numpy as np
import pytest

from analysis.audio import read_audio
from analysis.protocol import ACTION_NAMES
from analysis.simulation.sounds import RATE, demo_sounds


@pytest.fixture(scope="module")
def sounds():
    return demo_sounds()


def test_each_fold_has_one_take_of_each_kind(sounds):
    assert len({(sound.category, sound.fold) for sound in sounds}) == len(sounds) == 40
    assert Counter(sound.fold for sound in sounds) == dict.fromkeys(range(1, 6), 8)
    assert len({sound.filename for sound in sounds}) == len({sound.wav for sound in sounds}) == 40


def test_sounds_are_short_audible_and_unclipped(sounds):
    for sound in sounds:
        samples = read_audio(io.BytesIO(sound.wav), rate=RATE)
        assert 2 <= len(samples) / RATE <= 3
        assert samples.std() > 0.01
        assert np.abs(samples).max() < 0.8


def test_each_kind_suggests_its_own_action(sounds):
    assert {tuple(sound.scores) for sound in sounds} == {ACTION_NAMES}
    assert len({max(sound.scores, key=sound.scores.get) for sound in sounds}) == 8


def test_the_seed_decides_the_sounds(sounds):
    assert demo_sounds(0) == sounds != demo_sounds(1)
