import pandas as pd
import pytest

from analysis.screening import screen_by_repeats
from tests.analysis.ratings import frame

VARIED = ["4000", "0300", "0041", "2000", "0004", "1400", "0000", "3030", "0220", "4400"]


def careless(rows, **options):
    actions = [f"action {number}" for number in range(len(rows[0][2]))]
    verdicts = screen_by_repeats(frame(*rows, actions=actions), actions, **options)
    return set(verdicts.index[verdicts["careless"]])


def rated(rater, answers, first_clip=0):
    return [(first_clip + clip, rater, answer) for clip, answer in enumerate(answers)]


def crowd(answers, raters=6, first_clip=100):
    """Raters with clips of their own, so that nobody has a peer."""
    return [row for n in range(raters) for row in rated(f"peer {n}", answers, first_clip + 20 * n)]


def identities(answer, clips):
    """Thirty of them, three to a clip."""
    return [row for n in range(30) for row in rated(n, [answer] * clips, n // 3 * clips)]


@pytest.mark.parametrize("clips", [3, 10])
@pytest.mark.parametrize("answer", ["0000", "0400", "2222", "0" * 20, "4".ljust(20, "0")])
def test_thirty_identities_cannot_fill_a_study_with_one_answer(answer, clips):
    assert careless(identities(answer, clips)) == set(range(30))


@pytest.mark.parametrize("answer", ["0000", "0400"])
def test_they_stay_out_once_honest_raters_come(answer):
    rows = identities(answer, 10) + crowd(VARIED, raters=2, first_clip=0)
    assert careless(rows, excluded=range(30)) == set(range(30))


@pytest.mark.parametrize("answer", ["0400", "0" * 20])
def test_the_first_rater_of_a_study_is_caught_with_no_peers_at_all(answer):
    assert careless(rated("a", [answer] * 10)) == {"a"}


def test_all_zeros_is_caught_without_peers_where_others_seldom_give_it():
    assert careless(rated("a", ["0000"] * 10) + crowd(VARIED)) == {"a"}


def test_all_zeros_is_honest_where_it_is_common():
    assert careless(rated("a", ["0000"] * 10) + crowd(["0000"] * 8 + VARIED[:2])) == set()
    assert careless(rated("a", ["0000"] * 10)) == set()


def test_peers_bear_out_zeros_or_give_them_the_lie():
    common = crowd(["0000"] * 8 + VARIED[:2]) + rated("a", ["0000"] * 10)
    assert careless(common + rated("b", VARIED)) == {"a"}
    rare = crowd(VARIED) + rated("a", ["0000"] * 10)
    assert careless(rare + rated("b", ["0000"] * 10 + VARIED)) == set()


def test_a_panel_whose_clips_are_all_empty_is_honest():
    panel = [row for rater in "abc" for row in rated(rater, ["0000"] * 10)]
    assert careless(panel + crowd(VARIED)) == set()


def test_the_lab_can_show_that_all_clips_are_alike():
    rows = rated("a", ["0400"] * 10) + rated("lab", ["0400"] * 10)
    assert careless(rows, trusted=["lab"]) == set()


def test_three_clips_are_too_few():
    assert careless(rated("a", ["0400"] * 3) + crowd(VARIED)) == set()


def test_no_ratings_give_no_verdicts():
    assert screen_by_repeats(pd.DataFrame(columns=["filename", "rater", "a"]), "a").empty
