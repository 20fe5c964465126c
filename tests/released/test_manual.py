"""A program that follows the released manual still works."""

import shlex
import shutil

import pandas as pd
import pytest
import soundfile
from django.core.management import load_command_class

from analysis.errors import InputError
from support.factories import ratings_file, scores
from tests.hits.researchers import Researcher, run_jobs, zip_of
from tests.released.release import FACTS, FOLDER

SOUNDS = FOLDER / "sounds"


def parser_of(command):
    return load_command_class("hits", command).create_parser("actionvec", command)


def run_example(page):
    text = (FOLDER / "examples" / f"{page}.py.txt").read_text()
    # The jobs run here while the example waits, in place of a worker.
    names = {"run_jobs": run_jobs}
    exec(text.replace("time.sleep(0.5)", "run_jobs()"), names)
    return names


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_command_line_is_accepted():
    for line in FACTS["command_lines"]:
        command, *arguments = shlex.split(line)
        assert parser_of(command).parse_args(arguments)


def test_every_flag_is_accepted():
    for command, flags in FACTS["flags"].items():
        assert set(flags) <= parser_of(command)._option_string_actions.keys(), command


def test_the_example_on_files():
    pd.read_csv(FOLDER / "ratings.csv").to_excel("ratings.xlsx", index=False)
    shutil.copy(SOUNDS / "metadata.csv", "esc50.csv")
    shutil.copytree(SOUNDS, "audio")
    names = run_example("files")
    assert [len(names[name]) for name in ("ratings", "clips", "sounds")] == [36, 15, 15]
    assert list(names["clips"])[:5] == ["filename", "fold", "target", "category", "source"]

    with pytest.raises(InputError):
        names["load_ratings"]("missing.csv")


def test_the_example_on_screening_and_agreement():
    shutil.copy(FOLDER / "ratings.csv", "ratings.csv")
    names = run_example("method")
    assert not names["careless"].any()
    assert len(names["vectors"]) == 12


def test_the_example_on_prediction(capsys):
    shutil.copy(FOLDER / "model.safetensors", "model.safetensors")
    shutil.copy(SOUNDS / "tapping-1.wav", "door.wav")
    soundfile.write("rain.flac", *soundfile.read(SOUNDS / "blowing-4.wav"))
    run_example("prediction")
    assert "rain.flac" in capsys.readouterr().out


def test_the_example_on_classification(tmp_path, monkeypatch, capsys):
    # The default encoder would be downloaded.
    monkeypatch.setattr("analysis.sec.experiments.task.PRETRAINED", "logmel")
    shutil.copytree(SOUNDS, "data/esc50/audio")
    for folder in ("data/esc50/meta", "data/action-vectors"):
        (tmp_path / folder).mkdir()
    shutil.copy(SOUNDS / "metadata.csv", "data/esc50/meta/esc50.csv")
    shutil.copy(FOLDER / "ratings.csv", "data/action-vectors/actionvector_three_per_audiofile.csv")
    run_example("classification")
    assert "'features': 'av+ae'" in capsys.readouterr().out
    assert list(tmp_path.glob("report/*.html"))


def test_the_example_on_the_api(live_server, tmp_path, monkeypatch, capsys):
    clips = {path.name: path.read_bytes() for path in SOUNDS.glob("*.wav")}
    rows = [("blowing-1.wav", rater, scores(blowing=3)) for rater in "abc"]
    (tmp_path / "clips.zip").write_bytes(zip_of(clips).read())
    (tmp_path / "ratings.csv").write_bytes(ratings_file(rows).read())
    shutil.copy(SOUNDS / "metadata.csv", "metadata.csv")
    monkeypatch.setenv("ACTIONVEC_URL", live_server.url)
    monkeypatch.setenv("MY_TOKEN", Researcher("researcher").token)
    names = run_example("api")
    assert "42 ratings to go" in capsys.readouterr().out
    assert names["vectors"][["category", "blowing"]].to_numpy().tolist() == [["blowing", 9]]
