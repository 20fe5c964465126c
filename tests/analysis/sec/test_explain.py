import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.sec import explain
from analysis.sec.explain import class_profiles, cluster_map, confused_pairs
from analysis.sec.prediction.estimates import describe
from tests.analysis.sec.sounds import ACTIONS, CLASSES, study


@pytest.mark.parametrize(
    ("vector", "words"), [([3, 9, 1], "tapping, some ringing"), ([1, 0, 2], "no clear action")]
)
def test_a_description_names_the_strongest_actions_first(vector, words):
    assert describe(np.array(vector), ACTIONS, top=12) == words


def test_profiles_are_class_means_without_unclassed_clips():
    vectors = pd.DataFrame({"tapping": [2, 4, 9, 9]}, index=list("abcd"))
    found = class_profiles(vectors, pd.Series({"b": "knock", "a": "knock", "c": ""}))
    assert found.to_dict() == {"tapping": {"knock": 3}}


def test_clusters_are_named_by_their_actions():
    found = cluster_map(study().vectors(), clusters=3)
    expected = study().categories().map(dict(zip(CLASSES, ACTIONS, strict=True)))
    assert found["cluster"].tolist() == expected.tolist()
    assert cluster_map(study().vectors())["cluster"].nunique() == 8


def test_a_large_study_is_mapped_by_a_sample(monkeypatch):
    monkeypatch.setattr(explain, "MAX_MAP_CLIPS", 40)
    found = cluster_map(
        pd.DataFrame(np.random.default_rng(0).random((200_000, 3)), columns=ACTIONS)
    )
    assert len(found) == 40
    assert found.index.max() > 100_000


def test_a_map_needs_different_vectors():
    with pytest.raises(InputError, match="three different"):
        cluster_map(pd.DataFrame(np.ones((9, 3)), columns=ACTIONS))


def test_a_confusion_is_explained_by_shared_actions_and_a_sub_group():
    vectors = pd.DataFrame({"vibrating": [6] * 6, "rotating": [0, 0, 8, 8, 10, 10]})
    truth = np.array(["airplane"] * 4 + ["helicopter"] * 2)
    (pair,) = confused_pairs(vectors, truth, np.array(["airplane"] * 2 + ["helicopter"] * 4))
    assert pair == {
        "category": "airplane",
        "taken_for": "helicopter",
        "clips": 2,
        "shared": ["vibrating", "rotating"],
        "sub_group": {"action": "rotating", "mistaken": 8, "rest": 0, "other": 10},
    }
