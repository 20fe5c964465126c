"""`import actionvec`, with the predictors that ship."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import actionvec
from analysis.protocol import ACTION_NAMES
from analysis.sec import predictor, shipped
from analysis.sec.features import modulation
from analysis.sec.prediction.variants import loudest
from analysis.sec.predictor import PredictionWarning
from support.needs import ESC50_AUDIO, ROOT, real_data
from tests.analysis.sec.sounds import RATE, sound, wav

ACTIONS = list(ACTION_NAMES)
BELL, KNOCK = sound("bell", 1, seconds=2), sound("knock", 1, seconds=2)


@pytest.fixture(autouse=True)
def plain_install(monkeypatch):
    monkeypatch.setattr("analysis.sec.deep.find_spec", lambda package: None)


@pytest.fixture
def folder(tmp_path):
    for name, samples in {"bell": BELL, "knock": KNOCK, "quiet": 0 * BELL}.items():
        (tmp_path / f"{name}.wav").write_bytes(wav(samples).getvalue())
    return tmp_path


def test_importing_loads_nothing_and_predicting_neither_django_nor_pytorch():
    script = (
        "import sys, actionvec; assert 'numpy' not in sys.modules;"
        "actionvec.predict([0.5, -0.5] * 800, rate=8000, model='small');"
        "assert not {'django', 'torch', 'librosa', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_a_bad_file_is_skipped_and_silence_is_zeros(folder):
    (folder / "broken.wav").write_text("not audio")
    with pytest.warns(PredictionWarning, match="Skipped broken.wav"):
        found = actionvec.predict(str(folder)).set_index("filename")
    assert list(found) == [*ACTIONS, "uncertainty", "description", "unfamiliar", "model"]
    assert "ringing" in found["description"]["bell.wav"]
    assert found["description"]["knock.wav"].startswith("tapping")
    assert not found.loc["quiet.wav", ACTIONS].any()
    assert list(found.attrs["skipped"]) == ["broken.wav"]
    assert set(found["model"]) == {found.attrs["model"]} == {"actionvec-small-1"}
    with pytest.raises(actionvec.InputError, match=r"broken\.wav"):
        actionvec.predict(folder / "broken.wav")


def test_samples_give_what_their_file_gives_however_they_are_laid_out(folder):
    stereo = np.stack([BELL, BELL])
    layouts = [BELL, stereo, stereo.T, (BELL * 32767).astype("i2"), BELL * 9000.0, BELL.tolist()]
    wanted = actionvec.predict(folder / "bell.wav")[ACTIONS].to_numpy()
    assert np.abs(actionvec.predict(layouts, rate=RATE)[ACTIONS].to_numpy() - wanted).max() < 0.1


def test_tensors_may_track_gradients_and_come_in_batches():
    torch = pytest.importorskip("torch")
    batch = torch.tensor(np.stack([BELL, KNOCK])[:, None], requires_grad=True)
    found = actionvec.predict(batch, rate=RATE)
    assert found.equals(actionvec.predict([BELL, KNOCK], rate=RATE))


@pytest.mark.parametrize(
    ("audio", "options", "cause"),
    [
        (BELL, {}, "needs its sample rate"),
        (np.stack([BELL] * 3), {"rate": RATE}, "batch of sounds as a list"),
        (BELL * np.nan, {"rate": RATE}, "not numbers"),
        (BELL[:0], {"rate": RATE}, "is empty"),
        (None, {}, "not NoneType"),
        (BELL, {"rate": RATE, "step": 0}, "step must be"),
        (BELL, {"rate": RATE, "model": "deep"}, "needs PyTorch"),
    ],
)
def test_what_cannot_be_predicted_is_refused_with_its_cause(audio, options, cause):
    with pytest.raises(actionvec.InputError, match=cause):
        actionvec.predict(audio, **options)


def test_a_timeline_says_what_happens_when():
    samples = np.concatenate([BELL, 0 * BELL, KNOCK, KNOCK[: RATE // 4]])
    found = actionvec.predict(samples, rate=RATE, timeline=True)
    assert found["start"].tolist() == [0, 1, 2, 3, 4, 5]
    assert found["end"].tolist() == [1, 2, 3, 4, 5, 6.25]
    leading = found[ACTIONS].idxmax(axis=1).where(found["description"] != "silence", "")
    assert leading[2:].tolist() == ["", "", "tapping", "tapping"]
    assert found["ringing"][:2].min() > 2 * found["ringing"][2:].max()


def test_the_small_model_runs_and_says_so_if_the_encoder_cannot_be_had(monkeypatch):
    monkeypatch.setattr(predictor, "has_deep", lambda: True)
    with pytest.warns(PredictionWarning, match="small model runs instead"):
        assert actionvec.load_predictor().name == "actionvec-small-1"


def test_the_vectorizer_works_in_a_pipeline_that_can_be_pickled(folder):
    paths = pd.DataFrame({"path": [folder / "bell.wav", folder / "knock.wav"]})
    pipeline = make_pipeline(actionvec.ActionVectorizer(), LogisticRegression())
    pipeline.set_output(transform="pandas").fit(paths, ["bell", "knock"])
    assert pickle.loads(pickle.dumps(pipeline)).predict(paths).tolist() == ["bell", "knock"]
    assert list(pipeline[0].transform(list(paths["path"]))) == ACTIONS
    with pytest.raises(actionvec.InputError, match=r"lost\.wav"):
        pipeline[0].transform([folder / "bell.wav", folder / "lost.wav"])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("rate", [None, RATE])
def test_the_vectorizer_passes_scikit_learns_checks(rate, monkeypatch):
    # The checks transform a thousand rows of a few samples, which short windows make quick.
    monkeypatch.setattr("analysis.sec.features.windows.WINDOW_SECONDS", 0.05)
    check_estimator(actionvec.ActionVectorizer(rate=rate))


def test_the_weights_are_small_and_hold_no_row_for_a_clip():
    sizes = [path.stat().st_size for path in shipped.FOLDER.iterdir() if path.is_file()]
    assert max(sizes) < 4e6
    assert sum(sizes) < 8e6
    for name in shipped.MODELS:
        arrays = load_file(shipped.model_path(name)).values()
        assert not [each for each in arrays if any(size % 2000 == 0 for size in each.shape)]


def test_the_built_in_encoder_keeps_the_numbers_that_the_weights_rely_on():
    window = np.pad(BELL + KNOCK, (0, 3 * RATE))
    values = modulation.modulation_network().embed(window)
    assert [len(values), values.mean(), values.std()] == pytest.approx(
        [5108, -3.3305, 1.2764], abs=1e-3
    )


def test_the_training_clips_are_recognised_by_name():
    clips = {"esc/1-100032-A-0.flac": "0" * 64, "1-100032-Z-0.wav": "1" * 64}
    assert shipped.count_heard(clips) == 1


@real_data
def test_a_sound_is_not_called_breaking_for_being_short():
    from analysis.audio import read_audio

    paths = [path for path in sorted(ESC50_AUDIO.glob("*.wav"))[::40] if "-39." not in path.name]
    brief = [loudest(read_audio(path, rate=RATE), 0.5) for path in paths]
    assert (actionvec.predict(brief, rate=RATE)[ACTIONS].idxmax(axis=1) == "breaking").mean() < 0.1
