import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.protocol import ACTION_NAMES
from analysis.vectors import action_vectors
from support.needs import PUBLISHED_VECTORS, real_data
from tests.analysis.ratings import frame, published

UNEVEN = frame(
    *[("full", rater, "41") for rater in range(3)],
    ("short", 0, "20"),
    *[("extra", rater, digits) for rater, digits in enumerate(["40", "40", "00", "02"])],
)


@real_data
def test_the_published_ratings_give_exactly_the_published_vectors():
    wanted = pd.read_csv(PUBLISHED_VECTORS, index_col="filename")[list(ACTION_NAMES)]
    pd.testing.assert_frame_equal(action_vectors(published()), wanted, check_exact=True)


def test_a_short_clip_is_left_out_and_an_extra_rating_keeps_the_scale():
    vectors = action_vectors(UNEVEN, "ab")
    assert vectors.T.to_dict("list") == {"full": [12, 3], "extra": [6, 1.5]}


def test_a_partial_vector_is_on_the_same_scale():
    assert action_vectors(UNEVEN, "ab", partial=True).loc["short"].tolist() == [6, 0]


def test_sums_are_exact_for_many_raters():
    ratings = frame(*[(7, rater, "41" if rater == 0 else "40") for rater in range(49)])
    assert action_vectors(ratings, "ab", raters_per_clip=49).loc[7].tolist() == [196, 1]


def test_an_action_that_was_not_scored_is_neither_zero_nor_guessed():
    ratings = frame(("x", 1, "42-"), ("x", 2, "2--"), actions="abc")
    whole, partial = (
        action_vectors(ratings, "abc", raters_per_clip=2, partial=partial).fillna(-1).loc["x"]
        for partial in (False, True)
    )
    assert (whole.tolist(), partial.tolist()) == ([6, -1, -1], [6, 4, -1])


def test_no_ratings_give_no_vectors():
    assert action_vectors(frame(), "ab").shape == (0, 2)


@pytest.mark.parametrize("score", [5, -1, 1.5, "x"])
def test_a_score_off_the_scale_is_refused_with_its_place(score):
    ratings = frame(("x", 1, "00"), ("x", 2, "00")).assign(b=[0, score])
    with pytest.raises(InputError, match="Rating 2 gives b the score"):
        action_vectors(ratings, "ab")


def test_a_missing_action_is_named():
    with pytest.raises(InputError, match="no column for c"):
        action_vectors(UNEVEN, "abc")
