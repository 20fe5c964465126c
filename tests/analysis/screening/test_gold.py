import numpy as np
import pytest

from analysis.protocol import ACTION_NAMES
from analysis.screening.gold import gold_keys, judge_gold
from support.needs import real_data
from tests.analysis.ratings import frame, published

KEY = "+.".ljust(20, "-")
HIT, MISS = "1".ljust(20, "0"), "0" * 20


def keys(*ratings):
    rows = [("clip", rater, digits) for rater, digits in enumerate(ratings)]
    return gold_keys(frame(*rows, actions="abcdef"), "abcdef")


def test_a_key_judges_only_what_the_whole_lab_found_obvious():
    assert keys("440100", "320000") == {"clip": "+.-.--"}


def test_a_lone_lab_rater_must_be_sure():
    assert keys("430000") == {"clip": "+.----"}
    assert keys("330000") == {}


def test_a_clip_without_contrast_is_not_gold():
    assert keys("444410") == keys("000000") == keys() == {}


def test_missing_gold_excludes_only_once_it_is_a_habit():
    assert judge_gold([]) is None
    assert judge_gold([(KEY, MISS)] * 5) is None
    assert judge_gold([(KEY, MISS)] * 6) == "Missed every obvious action on 6 of 6 gold clips."
    assert judge_gold([(KEY, MISS)] * 6 + [(KEY, HIT)] * 4) is None


def test_the_same_score_for_everything_is_a_miss():
    assert "Missed" in judge_gold([(KEY, "2" * 20)] * 6)


def test_many_high_scores_for_absent_actions_exclude_at_once():
    assert judge_gold([(KEY, ("4" * 8).ljust(20, "0"))]) is None
    assert "7 of the 18 actions" in judge_gold([(KEY, ("4" * 9).ljust(20, "0"))])


def test_a_rater_with_very_many_gold_clips_can_be_judged():
    assert judge_gold([(KEY, MISS)] * 300 + [(KEY, HIT)] * 1700) is None


@real_data
@pytest.mark.parametrize("lab_size", [1, 2])
@pytest.mark.parametrize("golds", [1, 6, 20])
def test_real_ratings_very_rarely_fail_gold(lab_size, golds):
    turn = published().groupby("filename").cumcount()
    gold = gold_keys(published()[turn < lab_size])
    crowd = published()[turn == 2].set_index("filename").loc[list(gold), list(ACTION_NAMES)]
    answers = list(
        zip(gold.values(), ("".join(map(str, row)) for row in crowd.values), strict=True)
    )
    hands = np.random.default_rng(0).integers(len(answers), size=(500, golds))
    assert sum(judge_gold(answers[at] for at in hand) is not None for hand in hands) <= 2
