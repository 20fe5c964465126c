"""Predicted vectors through every door, on a plain install and with no ratings."""

import io
import json

import pandas as pd
import pytest
from django.core.management import call_command

from support.factories import command
from tests.analysis.sec.sounds import CLASSES, sound, wav
from tests.hits.researchers import Researcher, file, zip_of

SOUNDS = {f"{kind}/{n}.wav": wav(sound(kind, n)).getvalue() for kind in CLASSES for n in range(3)}


@pytest.fixture(autouse=True)
def plain_install(monkeypatch):
    monkeypatch.setattr("analysis.sec.deep.find_spec", lambda package: None)


@pytest.fixture
def owner(db):
    owner = Researcher("owner")
    owner.api("post", "/api/v1/studies/", name="study", extra_checks=False)
    owner.finish(owner.upload("clips/", audio=zip_of(SOUNDS)))
    return owner


def test_the_command_needs_no_model_and_says_which_ran_and_what_it_skipped(db, tmp_path, capsys):
    (tmp_path / "bell.wav").write_bytes(SOUNDS["bell/0.wav"])
    (tmp_path / "bad.wav").write_text("not audio")
    call_command("predict", tmp_path, "--timeline", "--step", "0.5", "--json")
    output, messages = capsys.readouterr()
    assert [(row["start"], row["end"]) for row in json.loads(output)] == [(0, 0.5), (0.5, 1)]
    assert "Skipped bad.wav" in messages
    assert "actionvec-small-1" in messages
    (tmp_path / "knock.wav").write_bytes(SOUNDS["knock/0.wav"])
    paths = tmp_path / "bell.wav", tmp_path / "knock.wav"
    assert command("predict", *paths) == command("predict", "small", tmp_path)


def test_unrated_clips_are_searched_by_action_and_example_but_stay_unrated(owner):
    human = owner.download("vectors", partial=True)
    assert owner.api("get", "library/").json()["count"] == 0
    built = owner.finish(owner.api("post", "libraries/"))

    def kinds(**query):
        rows = owner.api("get", "library/", **query).json()["results"]
        return [row["filename"].split("/")[0] for row in rows]

    assert kinds(action="ringing")[:3] == ["bell"] * 3
    knock = owner.api("get", "library/", action="tapping").json()["results"][0]
    assert kinds(like=knock["id"])[:2] == ["knock"] * 2
    assert kinds(vector=",".join(map(str, knock["predicted_vector"])))[:3] == ["knock"] * 3
    for wrong in ({"action": "flying"}, {"like": 10**6}, {"vector": "1,nan"}):
        assert owner.api("get", "library/", **wrong).status_code == 400
    assert owner.get("library/", like=knock["id"]).text.count(">Predicted</span>") == 8
    table = owner.script.get(built["files"]["predicted-vectors.csv"]).getvalue()
    assert "predicted_ringing" in pd.read_csv(io.BytesIO(table))
    assert owner.download("vectors", partial=True) == human
    assert owner.api("get", "clips/", action="ringing").json()["count"] == 0


def test_new_sounds_need_no_trained_predictor(owner):
    audio = [file("bell.wav", SOUNDS["bell/0.wav"]), file("bad.wav", "not audio")]
    job = owner.finish(owner.upload("predictions/", audio=audio, timeline=True))
    page = owner.get(f"jobs/{job['id']}/").text
    assert all(words in page for words in ("Skipped bad.wav", "actionvec-small-1", "at 0:00"))


def test_labelled_clips_without_ratings_are_benchmarked(owner):
    job = owner.finish(owner.api("post", "benchmarks/", features=["pav"], labels="several"))
    assert job["result"]["results"][0]["map"] > 0.8
    assert "Mean average precision" in owner.get(f"jobs/{job['id']}/").text
    assert "predicted by actionvec-small-1" in command("benchmark", "study", "--features", "pav")


def test_the_pretrained_model_cannot_be_chosen_without_pytorch(owner):
    assert 'name="pretrained" disabled' in owner.get("prediction/").text
    refusal = owner.api("post", "benchmarks/", pretrained=True)
    assert "needs PyTorch" in refusal.json()["detail"]


def test_anyone_with_an_account_gets_a_sounds_timeline(db):
    guest = Researcher("guest")
    found = guest.script.post("/api/v1/timelines/", {"audio": file("a.wav", SOUNDS["knock/0.wav"])})
    [step] = found.json()["steps"]
    assert (step["end"], step["description"].split(",")[0]) == (1, "tapping")
