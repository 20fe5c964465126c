"""The default screens on lists other than the paper's. No seed here was used in tuning."""

import numpy as np
import pandas as pd
import pytest

from analysis.screening import screen_by_agreement, screen_by_rule
from support.careless import exclusions
from support.needs import real_data
from support.other_lists import (
    FEELINGS,
    SOUNDSCAPE,
    Design,
    cut_ratings,
    related_actions,
    scale_ratings,
    screened,
    with_careless,
)
from tests.analysis.ratings import published

WATER = ["dripping", "pouring", "splashing", "tapping"]


def generators(count):
    return map(np.random.default_rng, range(3000, 3000 + count))


def water(rng):
    return cut_ratings(published(), WATER, Design(), rng)


@real_data
def test_four_water_actions_cost_no_honest_raters_where_the_papers_rule_would():
    ratings = water(np.random.default_rng(0))
    assert screen_by_rule(ratings, WATER, any_list=True)["careless"].mean() > 0.8
    assert exclusions(ratings, WATER)["all"].mean() <= 0.02


@real_data
@pytest.mark.parametrize(
    ("lengths", "attention", "caught"),
    [([2], False, 0.55), ([2, 3], True, 0.9), ([4, 5, 6, 7, 8], False, 0.95)],
)
def test_on_short_lists_of_related_actions_guessers_go_and_the_honest_stay(
    lengths, attention, caught
):
    found = []
    for number, rng in enumerate(generators(20)):
        actions = related_actions(published(), lengths[number % len(lengths)], rng)
        ratings = cut_ratings(published(), actions, Design(panels=number % 4 > 1), rng)
        found.append(screened(ratings, rng, attention=attention))
    found = pd.concat(found)
    assert found[found.index].mean() >= caught
    assert found[~found.index].mean() <= 0.02


@pytest.mark.parametrize("scales", [FEELINGS, list(SOUNDSCAPE)])
@pytest.mark.parametrize("design", [Design(), Design(panels=True), Design(27, 30, 27, panels=True)])
def test_on_subjective_scales_guessers_go_and_the_honest_stay(scales, design):
    found = pd.concat(screened(scale_ratings(scales, design, rng), rng) for rng in generators(8))
    assert found[found.index].mean() >= 0.95
    assert found[~found.index].mean() <= 0.02


@real_data
@pytest.mark.parametrize(
    ("kind", "out"), [("all_high", True), ("timid", False), ("generous", False)]
)
def test_guessing_high_is_told_from_a_habit_of_the_scale(kind, out):
    rng = np.random.default_rng(0)
    ratings, raters = with_careless(water(rng), 0.1, rng, kind)
    assert (exclusions(ratings, WATER)["all"][list(raters)] == out).all()


def test_a_listener_who_reverses_the_scales_is_not_taken_for_a_guesser():
    ratings = scale_ratings(FEELINGS, Design(27, 30, 27, panels=True), np.random.default_rng(0))
    own = ratings.rater == 7, list(FEELINGS)
    ratings.loc[own] = 4 - ratings.loc[own]
    assert screen_by_agreement(ratings, FEELINGS).loc[7, ["careless", "differs"]].tolist() == [0, 1]


def test_fewer_than_six_raters_are_no_standard():
    rng = np.random.default_rng(0)
    ratings = scale_ratings(list(SOUNDSCAPE), Design(20, 6, 20, panels=True), rng)
    ratings, [guesser] = with_careless(ratings, 1 / 6, rng)
    assert exclusions(ratings, list(SOUNDSCAPE))["all"][guesser]
    fewer = ratings[ratings.rater != (guesser + 1) % 6]
    assert not exclusions(fewer, list(SOUNDSCAPE))["all"].any()
