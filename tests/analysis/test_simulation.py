import numpy as np
import pytest

from analysis.agreement import agreement_report
from analysis.simulation.scoring import CARELESS, HONEST, deal, honest_scores, invented_truth
from tests.analysis.ratings import simulated


@pytest.mark.parametrize("width", [1, 3, 20, 100])
def test_a_clips_truth_is_sparse_and_follows_from_its_bytes(width):
    truth = invented_truth(b"clip", width)
    assert truth.tolist() == invented_truth(b"clip", width).tolist()
    assert truth.max() == 4
    assert np.count_nonzero(truth) <= 3
    assert honest_scores(truth, np.random.default_rng(0)).shape == (width,)


def test_honest_raters_agree_fairly_as_the_papers_did():
    assert agreement_report(simulated(200))["landis_koch"]["crowd"] == "fair"


@pytest.mark.parametrize("shape", [(1, 1), (10, 20)])
def test_every_kind_of_rater_gives_whole_scores_on_the_scale(shape):
    rng = np.random.default_rng(0)
    for name, style in (CARELESS | HONEST).items():
        scores = style(rng.integers(5, size=shape), rng)
        assert (scores.shape, scores.dtype.kind) == (shape, "i"), name
        assert set(scores.flat) <= {0, 1, 2, 3, 4}, name


def test_dealing_is_breadth_first_and_gives_nobody_a_clip_twice():
    clips = np.repeat(np.arange(50), 3)
    raters = deal(clips, np.random.default_rng(0))
    assert np.bincount(raters).tolist() == [10] * 15
    assert sorted(clips[raters < 5]) == list(range(50))
    assert len(set(zip(clips, raters, strict=True))) == 150
