"""Benchmarks as FSD50K and AudioSet have them: several labels on a clip, and a given split."""

from dataclasses import replace
from itertools import combinations, cycle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from analysis.errors import InputError
from analysis.sec.dataset import load_folder
from analysis.sec.experiments import benchmark
from analysis.sec.experiments.measures import mean_average_precision
from analysis.sec.labels import read_labels, read_split
from analysis.sec.prediction.variants import derived, mixed
from analysis.sec.report import write_report
from support.needs import DATA, real_data
from tests.analysis.sec.sounds import CLASSES, study

SPLIT = ["train"] * 18 + ["val"] * 3 + ["eval"] * 9


def with_clips(dataset, **columns):
    return replace(dataset, clips=dataset.clips.assign(**columns))


@pytest.fixture(scope="module")
def mixtures():
    """Each clip with one of its neighbours, and no ratings."""
    dataset = study()
    sounds, pairs = list(dataset.audio.values()), cycle(combinations(range(3), 2))
    audio, categories = {}, []
    for row, (name, pair) in enumerate(zip(dataset.audio, pairs, strict=False)):
        audio[name] = derived(mixed, *(sounds[row // 3 * 3 + each] for each in pair))
        categories.append(",".join(CLASSES[each] for each in pair))
    unrated = replace(dataset, audio=audio, ratings=dataset.ratings[:0])
    return with_clips(unrated, category=categories, split=SPLIT)


def test_map_is_scikit_learns_also_with_ties_and_repeated_clips():
    random = np.random.default_rng(0)
    truth, scores = random.random((200, 6)) < 0.2, random.random((200, 6)).round(1)
    weights = random.integers(3, size=200)
    wanted = average_precision_score(truth, scores, sample_weight=weights)
    assert mean_average_precision(truth, scores)(weights) == pytest.approx(wanted)


def test_unrated_mixtures_are_scored_on_the_test_clips_by_map(mixtures, cache, tmp_path):
    result = benchmark(mixtures, classifiers=["svm", "best"], model="small", cache=cache)
    summary = write_report(result, tmp_path)
    scores = pd.read_csv(tmp_path / "predictions.csv").pivot(index="filename", columns="label")
    assert list(scores.index) == list(mixtures.clips["filename"][21:])
    for row in summary["results"]:
        run = scores[f"{row['features']} {row['classifier']}"]
        assert "accuracy" not in row
        assert 0.8 < row["map"] == pytest.approx(average_precision_score(scores["present"], run))
    assert {(gain["features"], gain["over"]) for gain in summary["av_gains"]} == {
        ("pav+logmel", "logmel")
    }
    assert (summary["settings"]["classes"], summary["warnings"]) == (3, [])
    assert "actionvec-small-1" in (tmp_path / "report.html").read_text()


def test_the_dnn_scores_several_labels(mixtures, transformers, monkeypatch, cache):
    monkeypatch.setattr("analysis.sec.classifiers.dnn.EPOCHS", 20)
    result = benchmark(mixtures, features=["logmel"], classifiers=["dnn"], cache=cache)
    assert result.as_dict()["results"][0]["map"] > 0.8


def test_nothing_is_learnt_from_the_test_clips_of_a_split(tmp_path):
    wrong = [*CLASSES * 7, *np.roll(CLASSES, 1).tolist() * 3]
    dataset = with_clips(study(), split=SPLIT, category=wrong)
    [row] = write_report(benchmark(dataset, features=["av"]), tmp_path)["results"]
    assert (row["accuracy"], row["fold_accuracies"], row["std"]) == (0, [0], None)
    ignored = benchmark(dataset, features=["av"], ignore_split=True).as_dict()
    assert ignored["settings"]["folds"] == 5


@pytest.mark.parametrize(
    ("categories", "first"),
    [
        (["Dog,Animal", "Cat,Animal", "Rain"], ("Animal", "Dog")),
        (["['dog', 'rain']", "['dog']"], ("dog", "rain")),
        (["Chewing, mastication;Dog", "Dog"], ("Chewing, mastication", "Dog")),
        (["Chewing, mastication", "Dog"], ("Chewing, mastication",)),
    ],
)
def test_lists_of_labels_are_told_from_names_with_commas(categories, first):
    assert read_labels(pd.Series(categories), "auto")[0] == first


@pytest.mark.parametrize(
    ("names", "wanted"),
    [
        (["Dev", "val", "EVAL"], [False, False, True]),
        (["train", "val", ""], [False, False, True]),
        (["train", "val", "train"], [False, True, False]),
        (["train", "test", ""], "1 clips have no split"),
        (["train", "test", "spare"], "'spare' is not one of"),
        (["train", "dev", "dev"], "both training clips and test clips"),
    ],
)
def test_a_split_is_read_or_refused(names, wanted):
    clips = pd.DataFrame({"filename": list("abc"), "split": names})
    if isinstance(wanted, str):
        with pytest.raises(InputError, match=wanted):
            read_split(clips)
    else:
        assert read_split(clips).tolist() == wanted


@real_data
def test_a_benchmark_says_when_the_shipped_model_was_trained_on_its_clips(cache):
    esc50 = load_folder(DATA)
    clips = esc50.clips[esc50.clips["category"].isin(["dog", "rain"])][::8]
    renamed = {f"{row}.wav": esc50.audio[name] for row, name in enumerate(clips["filename"])}
    clips = clips.assign(filename=list(renamed))
    dataset = replace(esc50, clips=clips, audio=renamed, ratings=esc50.ratings[:0])
    [warning] = benchmark(dataset, features=["pav"], model="small", cache=cache).as_dict()[
        "warnings"
    ]
    assert "trained on 10 of these 10 clips" in warning
