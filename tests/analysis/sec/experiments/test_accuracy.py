import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.sec import deep
from analysis.sec.dataset import load_folder
from analysis.sec.experiments.accuracy import benchmark
from analysis.sec.experiments.measures import accuracy, paired_gain
from analysis.sec.experiments.task import Task
from support.needs import DATA, ROOT, real_data
from tests.analysis.sec.sounds import copied_study, study


def accuracies(result):
    rows = result.as_dict()["results"]
    return {(row["features"], row["classifier"]): row["accuracy"] for row in rows}


def with_clips(dataset, **columns):
    return replace(dataset, clips=dataset.clips.assign(**columns))


@real_data
def test_the_svm_on_the_published_vectors_matches_the_paper():
    found = accuracies(benchmark(load_folder(DATA), features=["av"]))
    assert found == {("av", "svm"): pytest.approx(0.4825, abs=0.01)}


def test_the_default_uses_audio_only_if_there_is_some(cache):
    found = accuracies(benchmark(study(), cache=cache))
    assert list(found) == [("av", "svm"), ("logmel", "svm"), ("av+logmel", "svm")]
    assert min(found.values()) > 0.9
    assert list(accuracies(benchmark(replace(study(), audio={})))) == [("av", "svm")]


def test_best_learns_from_every_kind_of_feature(cache):
    features = ["av", "AE + av", "pav", "av+pav+logmel"]
    result = benchmark(
        study(), features=features, classifiers=["best"], encoder="logmel", cache=cache
    )
    assert len(accuracies(result)) == 4
    assert min(accuracies(result).values()) > 0.9


def test_the_dnn_learns_and_repeats_with_its_seed(transformers, monkeypatch, cache):
    monkeypatch.setattr("analysis.sec.classifiers.dnn.EPOCHS", 10)
    dataset = with_clips(study(), fold=np.arange(30) % 2)
    first, second = (
        benchmark(dataset, features=["av+logmel"], classifiers=["dnn"], cache=cache) for _ in "12"
    )
    assert first.as_dict() == second.as_dict()
    assert accuracies(first)["av+logmel", "dnn"] > 0.8


def test_shuffled_labels_give_chance(cache):
    dataset = study(per_class=40)
    shuffled = np.random.default_rng(0).permutation(dataset.clips["category"].to_numpy())
    result = benchmark(
        with_clips(dataset, category=shuffled),
        features=["av+ae", "pav+ae"],
        classifiers=["svm", "best"],
        encoder="logmel",
        cache=cache,
    )
    assert list(accuracies(result).values()) == pytest.approx([1 / 3] * 4, abs=0.13)


def test_identical_audio_in_different_folds_is_named_and_measured_without(cache):
    result = benchmark(copied_study(), features=["ae"], encoder="logmel", cache=cache)
    summary = result.as_dict()
    (row,), (warning,) = summary["results"], summary["warnings"]
    assert row["accuracy"] > 0.9
    assert row["accuracy_without_copies"] == pytest.approx(1 / 3, abs=0.2)
    assert np.bincount(result.without_copies.task.folds).tolist() == [0, 15, 15]
    assert summary["identical_across_folds"][0] == ["clip000.wav", "clip030.wav"]
    assert warning.startswith("60 clips are byte-identical")


@pytest.mark.parametrize("folds", [None, np.arange(60) % 2])
def test_copies_within_one_fold_need_no_warning(folds):
    dataset = with_clips(copied_study(), fold=folds, source=list(map(str, range(60))))
    summary = benchmark(dataset, features=["av"]).as_dict()
    assert summary["warnings"] == summary["identical_across_folds"] == []
    assert "accuracy_without_copies" not in summary["results"][0]


def test_a_study_of_nothing_but_copies_says_that_nothing_is_left():
    dataset = copied_study()
    same = replace(dataset, audio=dict.fromkeys(dataset.audio, dataset.audio["clip000.wav"]))
    (warning,) = benchmark(same, features=["av"]).as_dict()["warnings"]
    assert "too few clips are left" in warning


def test_a_folds_own_labels_and_ratings_never_reach_its_predicted_vectors(cache):
    dataset = with_clips(study(), fold=np.arange(30) // 10)
    inside = dataset.ratings["filename"] < "clip010"
    ratings = dataset.ratings.assign(ringing=dataset.ratings["ringing"].mask(inside, 4))
    category = dataset.clips["category"].mask(dataset.clips["fold"] == 0, "wind")
    changed = replace(with_clips(dataset, category=category), ratings=ratings)
    before, after = (Task(each, encoder="logmel", cache=cache).pav for each in (dataset, changed))
    assert np.array_equal(before[0], after[0])
    assert not np.allclose(before[1], after[1])


def test_a_run_records_its_data_whatever_the_order_of_its_clips():
    dataset = replace(study(), audio={})
    summary = benchmark(dataset).as_dict()
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
    assert benchmark(replace(dataset, clips=dataset.clips[::-1])).as_dict() == summary
    other = benchmark(replace(dataset, ratings=dataset.ratings.assign(tapping=1))).as_dict()
    assert other["settings"]["data_sha256"] != summary["settings"]["data_sha256"]


def test_clips_without_a_category_or_all_their_ratings_are_left_out_and_counted():
    dataset = with_clips(study(), category=["", None, *study().clips["category"][2:]])
    result = benchmark(replace(dataset, ratings=dataset.ratings[:-1]), features=["av"])
    assert result.as_dict()["settings"]["clips"] == 27
    assert result.task.left_out == {"without_category": 2, "short_of_ratings": 1}


def test_audio_can_be_classified_before_anyone_has_rated_it(cache):
    unrated = replace(study(), ratings=study().ratings[:0])
    assert accuracies(benchmark(unrated, features=["logmel"], cache=cache))["logmel", "svm"] > 0.9


def test_a_class_with_one_clip_is_simply_missed():
    dataset = with_clips(study(), category=["rare", *study().clips["category"][1:]])
    found = accuracies(benchmark(dataset, features=["av"], classifiers=["svm", "best"]))
    assert all(0.85 < accuracy < 1 for accuracy in found.values())


def why_too_small(categories, folds):
    if len(set(categories)) < 2:
        return "at least two categories"
    if not folds:
        return "two source recordings" if len(set(categories)) == len(categories) else None
    if len(set(folds)) < 2:
        return "in one fold"
    return "too few to learn from" if len(folds) - max(map(folds.count, folds)) < 2 else None


@settings(derandomize=True, max_examples=15, deadline=None)
@given(
    categories=st.lists(st.sampled_from("abc"), min_size=2, max_size=9),
    folds=st.none() | st.lists(st.integers(0, 2), min_size=9, max_size=9),
    actions=st.integers(1, 3),
    scale=st.integers(0, 1),
)
@example(categories=list("abab"), folds=None, actions=1, scale=0)
@example(categories=list("aab"), folds=[0, 1, 2], actions=3, scale=1)
def test_a_tiny_study_runs_unless_it_is_too_small(cache, categories, folds, actions, scale):
    full, count = study(), len(categories)
    ratings = full.ratings.assign(**{name: full.ratings[name] * scale for name in full.actions})
    clips = full.clips[:count].assign(category=categories, fold=folds and folds[:count])
    dataset = replace(full, clips=clips, actions=full.actions[:actions], ratings=ratings)
    options = {"features": ["av", "av+pav+ae"], "classifiers": ["svm", "best"], "encoder": "logmel"}
    if reason := why_too_small(categories, folds and folds[:count]):
        with pytest.raises(InputError, match=reason):
            benchmark(dataset, cache=cache, **options)
    else:
        found = accuracies(benchmark(dataset, cache=cache, **options))
        assert len(found) == 4
        assert all(0 <= accuracy <= 1 for accuracy in found.values())


@pytest.mark.parametrize(
    ("dataset", "options", "message"),
    [
        (study(), {"features": ["av+mfcc"]}, "no features 'mfcc'"),
        (study(), {"classifiers": ["forest"]}, "no classifier 'forest'"),
        (study(), {"seed": -1}, "seed"),
        (replace(study(), audio={}), {"features": ["ae"]}, "30 of 30 clips have none"),
        (with_clips(study(), category="same"), {}, "at least two categories"),
    ],
)
def test_what_cannot_be_run_says_why(dataset, options, message):
    with pytest.raises(InputError, match=message):
        benchmark(dataset, **options)


@pytest.mark.parametrize("options", [{"features": ["ae"]}, {"classifiers": ["dnn"]}])
def test_without_pytorch_what_needs_it_says_how_to_install_it(monkeypatch, options):
    monkeypatch.setattr(deep, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[deep\]"'):
        benchmark(study(), **options)


def test_pytorch_is_not_loaded_by_what_does_not_need_it():
    script = (
        "import sys, analysis.sec.report.reproduce, analysis.sec.predictor;"
        "import analysis.sec.prediction.assisted;"
        "sys.exit('torch' in sys.modules or 'django' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0


def test_the_interval_of_a_gain_widens_when_clips_share_their_source():
    change = np.repeat(np.arange(40) % 4 == 0, 10).astype(int)
    runs = accuracy(np.ones(400), change), accuracy(np.ones(400), np.zeros(400))
    apart = paired_gain(*runs, np.arange(400), seed=0)
    together = paired_gain(*runs, np.arange(400) // 10, seed=0)
    assert apart["gain"] == together["gain"] == 0.25
    assert apart["interval"] == pytest.approx([0.208, 0.292], abs=0.01)
    assert np.ptp(together["interval"]) > 2.5 * np.ptp(apart["interval"])
