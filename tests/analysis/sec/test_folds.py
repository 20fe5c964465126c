import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.sec.dataset import Dataset
from analysis.sec.folds import assign_folds
from tests.analysis.sec.sounds import recorded


def clips(names, category="a", fold=None, source=""):
    return pd.DataFrame({"filename": names, "category": category, "fold": fold, "source": source})


def test_a_source_is_given_or_read_from_an_esc50_name_or_the_clips_own_audio():
    names = ["1-77-A-0.wav", "2/1-77-B-0.wav", "a.wav", "b.wav", "copy of b.wav", "d"]
    audio = dict.fromkeys(names[3:5], recorded(b"same"))
    dataset = Dataset(clips(names, source=[""] * 5 + ["s"]), [], pd.DataFrame(), audio=audio)
    same = audio["b.wav"].digest
    assert dataset.clips_among(names)["source"].tolist() == ["77", "77", "a.wav", same, same, "s"]


def test_sources_that_share_identical_audio_are_one():
    audio = {
        name: recorded(content.encode()) for name, content in zip("abcde", "xxyyz", strict=True)
    }
    dataset = Dataset(clips(list(audio), source=list("pqqrs")), [], pd.DataFrame(), audio=audio)
    assert dataset.clips_among(audio)["source"].tolist() == list("pppps")


def test_given_folds_are_kept():
    assert assign_folds(clips(["a", "b", "c"], fold=[7, 2, 7]), seed=0).tolist() == [7, 2, 7]


@pytest.mark.parametrize(
    ("folds", "message"), [([1, None, 2], "no fold.*such as b"), ([1, 1, 1], "in one fold")]
)
def test_unusable_folds_are_refused(folds, message):
    with pytest.raises(InputError, match=message):
        assign_folds(clips(["a", "b", "c"], fold=folds), seed=0)


def test_made_folds_hold_each_class_equally():
    table = clips([f"{n}.wav" for n in range(40)], ["a"] * 30 + ["b"] * 10, source=range(40))
    assert (
        pd.crosstab(assign_folds(table, 0), table["category"]).to_numpy().tolist() == [[6, 2]] * 5
    )


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("pqrstuvw")), min_size=1))
def test_made_folds_never_split_a_source_and_are_never_a_single_fold(rows):
    categories, origins = map(list, zip(*rows, strict=True))
    try:
        folds = assign_folds(clips(list(map(str, range(len(rows)))), categories, None, origins), 0)
    except InputError:
        assert len(set(origins)) < 2 or len(set(categories)) == len(categories)
    else:
        assert pd.Series(folds).groupby(origins).nunique().eq(1).all()
        assert len(np.unique(folds)) > 1
