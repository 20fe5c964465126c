import pytest

from analysis.agreement import doubtful_actions
from tests.analysis.ratings import frame

ACTIONS = ["clear", "twin", "other twin", "unused", "disputed", "new"]
ANA = ["40004-", "04410-", "00004-", "43300-", "00004-", "400004"]
BEN = ["40000-", "04404-", "00010-", "43404-", "00000-", "40004-"]


def pilot(*raters, actions=ACTIONS):
    rows = [(c, r, scores) for r, given in enumerate(raters) for c, scores in enumerate(given)]
    return doubtful_actions(frame(*rows, actions=actions), actions)


def test_each_kind_of_doubtful_action_is_pointed_out():
    found = pilot(ANA, BEN)
    assert (found["unused"], found["unjudged"]) == (["unused"], ["new"])
    assert found["disputed"] == {"disputed": pytest.approx(1 - 2 * 11 / 12)}
    assert [pair["actions"] for pair in found["together"]] == [("twin", "other twin")]


def test_one_rater_disputes_nothing_and_one_meeting_is_no_pair():
    found = pilot(["44", "00", "00", "00", "00"], actions="ab")
    assert found == {"unused": [], "together": [], "disputed": {}, "unjudged": []}
