import numpy as np
import pytest

from analysis.screening import screen_by_agreement
from support.other_lists import Design, with_careless, with_dissenters
from tests.analysis.ratings import simulated_scores

TRUTH = simulated_scores(400).max(axis=1)


@pytest.mark.parametrize(
    ("design", "share", "swap"),
    [
        (Design(), 0.15, True),
        (Design(400, 3, 40), 0, True),
        (Design(12, 20, 12, panels=True), 0.15, False),
    ],
    ids=["many swap actions", "one swaps actions", "a minority hears other sounds"],
)
def test_those_who_hear_differently_but_consistently_are_not_careless(design, share, swap):
    ratings, raters = with_dissenters(TRUTH, design, share, np.random.default_rng(0), swap=swap)
    verdicts = screen_by_agreement(ratings).loc[list(raters)]
    assert verdicts["differs"].all()
    assert not verdicts["careless"].any()
    assert verdicts["reason"].str.startswith("Answers consistently, but differently").all()


@pytest.mark.parametrize("kind", ["random", "one_click", "wrong_rows"])
def test_many_clips_do_not_make_carelessness_look_consistent(kind):
    rng = np.random.default_rng(0)
    ratings, dissenters = with_dissenters(TRUTH, Design(400, 3, 40), 0.1, rng, swap=True)
    ratings, careless = with_careless(ratings, 0.2, rng, kind)
    verdicts = screen_by_agreement(ratings)
    assert set(verdicts.index[verdicts["careless"]]) == careless
    assert set(verdicts.index[verdicts["differs"]]) == dissenters - careless
