from dataclasses import replace

import numpy as np
import pytest

from analysis.sec.prediction.assisted import assisted_vectors, clips_to_rate, gather_evidence
from analysis.sec.prediction.quality import correlations
from tests.analysis.sec.sounds import ACTIONS, study


def test_one_assisted_rating_foretells_other_raters_better_than_the_rating_alone(cache):
    dataset = study(per_class=40)
    first = dataset.ratings["rater"] == "simulated-0"
    bought = replace(dataset, ratings=dataset.ratings[first])
    others = replace(dataset, ratings=dataset.ratings[~first]).vectors(partial=True).to_numpy()
    plain = bought.vectors(partial=True)
    assisted = assisted_vectors(bought, encoder="logmel", cache=cache)
    assert assisted.index.equals(plain.index)
    assert assisted.mean().to_numpy() == pytest.approx(plain.mean().to_numpy(), abs=0.3)
    assert (
        correlations(assisted.to_numpy(), others) > correlations(plain.to_numpy(), others)
    ).all()


def test_a_model_that_hears_nothing_useful_gets_little_say(cache):
    dataset = study(per_class=40)
    shuffled = np.random.default_rng(0).permutation(list(dataset.audio))
    deaf = replace(dataset, audio=dict(zip(shuffled, dataset.audio.values(), strict=True)))
    assert gather_evidence(deaf, encoder="logmel", cache=cache).worth() < 0.5
    assert gather_evidence(dataset, encoder="logmel", cache=cache).worth() > 3


def test_the_next_rating_goes_to_a_clip_whose_rater_and_model_disagree(cache):
    ratings = study(raters=1).ratings.copy()
    ratings.loc[ratings["filename"] == "clip009.wav", list(ACTIONS)] = [0, 4, 4]  # it is a bell
    order = clips_to_rate(replace(study(raters=1), ratings=ratings), encoder="logmel", cache=cache)
    assert order[0] == "clip009.wav"
    assert len(order) == 30
