import io
import json
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soxr
from safetensors.numpy import load_file, save

from analysis.errors import InputError
from analysis.sec.prediction.training import validate
from analysis.sec.prediction.variants import overlaid, partners
from analysis.sec.predictor import load_predictor, train_predictor
from support.needs import ROOT
from tests.analysis.sec.sounds import ACTIONS, CLASSES, RATE, copied_study, sound, study, wav


@pytest.fixture(scope="module")
def predictor(cache):
    return train_predictor(study(per_class=20), encoder="logmel", cache=cache)


def test_new_sounds_get_their_actions_in_numbers_and_words(predictor):
    found = predictor.predict({name: wav(sound(name, 999)) for name in CLASSES})
    assert list(found) == ["filename", *ACTIONS, "uncertainty", "description", "unfamiliar"]
    assert found["filename"].tolist() == list(CLASSES)
    assert [words.split(",")[0] for words in found["description"]] == list(ACTIONS)
    assert found["uncertainty"].between(0.5, 2).all()
    assert not found["unfamiliar"].any()


def test_quality_stands_beside_the_human_baseline(predictor):
    mean = predictor.quality["mean"]
    assert mean["r"] > mean["model_vs_rater"] > mean["people_vs_rater"] > 0.7
    assert [row["action"] for row in predictor.quality["actions"]] == list(ACTIONS)


def test_sample_rate_and_gain_hardly_matter(predictor):
    bell = sound("bell", 999)
    others = [wav(soxr.resample(bell, RATE, 44_100), 44_100), wav(bell / 10)]
    vectors = predictor.predict([wav(bell), *others])[list(ACTIONS)].to_numpy()
    assert np.ptp(vectors, axis=0).max() < 0.3


def test_a_long_recording_scores_high_on_an_action_in_any_part_of_it(predictor):
    parts = [np.pad(sound(name, 999), (0, 4 * RATE)) for name in ["wind"] * 9 + ["bell"]]
    found = predictor.predict([wav(np.concatenate(parts))]).iloc[0]
    assert min(found["ringing"], found["blowing"]) > 8 > 4 > found["tapping"]


def test_audio_unlike_the_training_clips_is_marked(predictor):
    time = np.arange(5 * RATE, dtype=np.float32) / RATE
    found = predictor.predict([wav(np.sin(4000 * time**2))])
    assert found["unfamiliar"].all()


def test_a_saved_model_gives_the_same_vectors_in_a_new_process(predictor, tmp_path):
    (clip := tmp_path / "new.wav").write_bytes(wav(sound("knock", 999)).getvalue())
    predictor.save(tmp_path / "model")
    script = (
        "import sys; from analysis.sec.predictor import load_predictor;"
        "print(load_predictor(sys.argv[1]).predict([sys.argv[2]]).to_json());"
        "assert 'torch' not in sys.modules"
    )
    command = [sys.executable, "-c", script, tmp_path / "model", clip]
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    assert output.strip() == predictor.predict([clip]).to_json()


def test_a_model_names_its_actions_and_encoders(tiny_model, tmp_path, cache):
    encoder = f"{tiny_model('whisper')}+logmel"
    trained = train_predictor(study(per_class=4), encoder=encoder, cache=cache)
    trained.save(tmp_path / "model")
    loaded = load_predictor(io.BytesIO((tmp_path / "model").read_bytes()))
    assert loaded.about == trained.about
    assert loaded.encoder.startswith(f"{tiny_model('whisper')}@")
    clips = [wav(sound("bell", 999))]
    assert loaded.predict(clips).equals(trained.predict(clips))


def test_only_a_whole_model_of_this_version_is_loaded(predictor, tmp_path):
    predictor.save(tmp_path / "model")
    content = (tmp_path / "model").read_bytes()
    for other in (pickle.dumps({}), save({"weight": np.ones(3)}), content[:-9]):
        with pytest.raises(InputError, match="not an actionvec predictor"):
            load_predictor(io.BytesIO(other))
    with pytest.raises(InputError, match="from a newer actionvec"):
        load_predictor(io.BytesIO(content.replace(b'"version":"2.0"', b'"version":"3.0"')))


def test_one_rating_for_each_clip_is_enough_without_classes_or_a_used_action(cache):
    dataset = study(raters=1)
    bare = replace(
        dataset, clips=dataset.clips.assign(category=""), ratings=dataset.ratings.assign(blowing=0)
    )
    quality = train_predictor(bare, encoder="logmel", cache=cache).quality
    assert quality["mean"]["r"] > 0.7
    assert quality["mean"]["people_vs_rater"] is quality["actions"][2]["r"] is None
    json.dumps(quality, allow_nan=False)


def test_copies_in_other_folds_do_not_inflate_the_stated_quality(cache):
    assert train_predictor(copied_study(), encoder="logmel", cache=cache).quality["mean"]["r"] < 0.3


def test_too_few_rated_clips_are_refused():
    with pytest.raises(InputError, match="at least 10 rated clips, and there are 3"):
        train_predictor(replace(study(), ratings=study().ratings[:9]))


@pytest.mark.parametrize(
    ("actions", "extra"),
    [
        (
            ["uncertainty", "description", "unfamiliar"],
            ["prediction_uncertainty", "prediction_description", "prediction_unfamiliar"],
        ),
        (
            ["prediction_uncertainty", "tapping", "uncertainty"],
            ["prediction_prediction_uncertainty", "description", "unfamiliar"],
        ),
    ],
)
def test_actions_named_like_the_extra_columns_keep_their_names(predictor, tmp_path, actions, extra):
    replace(predictor, about=predictor.about._replace(actions=actions)).save(tmp_path / "model")
    clips = [wav(sound("bell", 999))]
    found, usual = load_predictor(tmp_path / "model").predict(clips), predictor.predict(clips)
    assert list(found) == ["filename", *actions, *extra]
    assert found.iloc[0, :5].tolist() == usual.iloc[0, :5].tolist()
    assert found.iloc[0, 5].startswith(actions[0])


def test_the_file_holds_no_row_for_a_clip(predictor, tmp_path):
    predictor.save(tmp_path / "model")
    clips = predictor.quality["clips"]
    assert not [name for name, each in load_file(tmp_path / "model").items() if clips in each.shape]


def test_two_sounds_at_once_get_the_actions_of_both(predictor):
    both = overlaid(sound("bell", 999), sound("knock", 999))
    found = predictor.predict(both, rate=RATE).iloc[0]
    assert min(found["ringing"], found["tapping"]) > 5 > found["blowing"]


def test_mixtures_stay_within_their_fold():
    folds = np.random.default_rng(0).integers(5, size=200)
    others = partners(folds, seed=0, take=0)
    assert (folds[others] == folds).all()
    assert (others != np.arange(200)).all()


def test_a_model_learns_nothing_from_the_variants_of_a_held_out_clip(cache):
    sounds = validate(study(), encoder="logmel", cache=cache).sounds
    kept = np.arange(30) % 5 > 0
    spoilt = [np.where(kept[sounds.sources].all(axis=1)[:, None], b, np.nan) for b in sounds.blocks]
    assert (replace(sounds, blocks=spoilt).fit(kept).offset == sounds.fit(kept).offset).all()


def test_a_full_disk_leaves_the_earlier_model(predictor, tmp_path, file_size_limit):
    (tmp_path / "model").write_bytes(b"earlier")
    with file_size_limit(1000), pytest.raises(InputError, match="cannot be written"):
        predictor.save(tmp_path / "model")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]
