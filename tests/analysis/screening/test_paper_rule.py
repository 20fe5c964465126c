import subprocess
import sys

import pytest

from analysis.protocol import ACTION_NAMES
from analysis.screening.paper_rule import high_scores, rule_suits, trips_rule
from support.needs import ROOT


def test_only_threes_and_fours_are_high():
    assert high_scores("0123443210") == 4


@pytest.mark.parametrize(
    ("width", "share", "limit"), [(20, 0.75, 15), (100, 0.55, 55), (10, 0.75, 8), (3, 1.0, 3)]
)
def test_the_rule_trips_at_exactly_its_share(width, share, limit):
    assert trips_rule(("3" * limit).ljust(width, "2"), share)
    assert not trips_rule(("4" * (limit - 1)).ljust(width, "2"), share)


@pytest.mark.parametrize("scores", ["", "4", "44"])
def test_one_or_two_actions_are_never_a_vast_majority(scores):
    assert not trips_rule(scores)


def test_the_rules_on_a_raters_request_load_no_numpy():
    modules = "analysis.screening.paper_rule, analysis.screening.gold"
    code = f"import sys, {modules}; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


@pytest.mark.parametrize(
    ("actions", "suits"),
    [
        (ACTION_NAMES, True),
        ([name.upper() for name in reversed(ACTION_NAMES)], True),
        ([*ACTION_NAMES[1:], "whirring", "humming"], True),
        (ACTION_NAMES[:12], False),
        (["pleasant", "familiar", "natural"], False),
        ([f"scale {number}" for number in range(20)], False),
    ],
)
def test_the_rule_suits_only_lists_close_to_the_papers(actions, suits):
    assert rule_suits(actions) == suits
