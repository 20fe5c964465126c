"""The screens on other scales than the paper's. All the raters here are simulated."""

import numpy as np
import pandas as pd
import pytest

from analysis.screening import screen_by_agreement, screen_by_repeats
from analysis.screening.gold import gold_keys, judge_gold, levelling
from analysis.tasks.checking import check_task
from support.other_lists import SOUNDSCAPE, Design, scale_ratings, screened_on

CHOICE = {"name": "what", "prompt": "?", "choices": ["rain", "fire", "wind"]}


def task_on(ends, items=tuple(SOUNDSCAPE), *more):
    return check_task(
        {"blocks": [{"name": "b", "prompt": "?", "scale": ends, "items": items}, *more]}
    )


@pytest.mark.parametrize("ends", [(1, 7), (-5, 5), (0, 100)])
def test_random_raters_are_caught_and_honest_ones_kept(ends):
    studies = map(np.random.default_rng, range(2))
    excluded = pd.concat(screened_on(ends, list(SOUNDSCAPE), Design(), rng) for rng in studies)
    assert excluded[True].mean() >= 0.9
    assert excluded[False].mean() <= 0.02


def test_leaving_every_slider_in_the_middle_is_one_answer():
    ratings = scale_ratings(list(SOUNDSCAPE), Design(60), np.random.default_rng(0), (0, 100))
    ratings.loc[ratings.rater == 3, list(SOUNDSCAPE)] = 50
    careless = screen_by_repeats(ratings, task_on((0, 100)).columns).careless
    assert careless.index[careless].tolist() == [3]


def test_choices_alone_flag_a_rater_but_exclude_nobody():
    clips, raters = Design(100, 5, 20).layout(np.random.default_rng(0))
    steps = np.where(raters == 0, np.random.default_rng(0).integers(3, size=500), clips % 3)
    ratings = pd.DataFrame({"filename": clips, "rater": raters})
    ratings["what"] = np.array(CHOICE["choices"])[steps]
    verdicts = screen_by_agreement(ratings, check_task({"blocks": [CHOICE]}).columns)
    assert (verdicts.index[verdicts.differs].tolist(), verdicts.careless.any()) == ([0], False)


def test_gold_reads_a_scale_as_five_levels_and_leaves_choices_open():
    task = task_on((0, 100), tuple("abcd"), CHOICE)
    lab = pd.DataFrame(
        [("x", 95, 3, 12, 40, "rain"), ("x", 70, 0, 5, 0, "rain"), ("y", 4, 3, 0, 0, "fire")],
        columns=["filename", *task.names],
    )
    assert gold_keys(lab, task.columns) == {"x": "+--.."}

    def judged(*answers):
        stored = task.encode(dict(zip(task.names, answers, strict=True)))
        return judge_gold([("+--..", levelling(task.columns)(stored))] * 6)

    assert judged(65, 10, 4, 90, "wind") is None
    assert "Missed" in judged(15, 10, 4, 90, "wind")
