"""What people get wrong on the command line, and what they are told."""

import errno
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError, call_command

from hits.workflows.results import writers
from support.factories import command, import_ratings, make_study, ratings_file, scores

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("name", ["vectors.xlsx", "vectors.TSV"])
def test_csv_is_never_written_under_another_formats_name(tmp_path, name):
    make_study()
    with pytest.raises(CommandError, match="End it in"):
        command("export", "study", "vectors", "-o", tmp_path / name)
    assert not (tmp_path / name).exists()


def test_the_suffix_chooses_the_format_and_the_api_writes_the_same_file(tmp_path, study, owner):
    import_ratings(study, ratings_file([("clip-000.wav", "a", scores())]))
    for format in ("csv", "parquet", "npz"):
        command("export", "study", "ratings", "-o", tmp_path / f"ratings.{format.upper()}")
    assert pd.read_parquet(tmp_path / "ratings.PARQUET").tapping.tolist() == [4]
    assert np.load(tmp_path / "ratings.NPZ")["scores"].sum() == 4
    assert (tmp_path / "ratings.CSV").read_bytes() == owner.download("ratings")
    assert (tmp_path / "ratings.PARQUET").read_bytes() == owner.download("ratings", "parquet")


def test_a_failed_export_leaves_the_earlier_file_whole(tmp_path, study, monkeypatch):
    def half(content, format):
        yield "filename"
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "good.csv").write_text("earlier")
    monkeypatch.setattr(writers, "as_text", half)
    with pytest.raises(CommandError, match="No space left"):
        command("export", "study", "vectors", "-o", tmp_path / "good.csv")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_json_may_be_written_to_a_file_named_so(tmp_path):
    make_study()
    call_command("export", "study", "vectors", "--json", "-o", tmp_path / "vectors.json")
    assert (tmp_path / "vectors.json").read_text() == "[]\n"


@pytest.mark.parametrize("output", [".", "absent/vectors.csv"])
def test_an_unusable_output_is_refused_before_the_model_is_read(tmp_path, output):
    with pytest.raises(CommandError, match="Name a file in an existing folder"):
        command("predict", "absent.safetensors", tmp_path, "-o", tmp_path / output)


def test_a_missing_file_is_named_without_an_error_number():
    with pytest.raises(CommandError, match=r"^absent\.txt: No such file or directory$"):
        command("create_study", "kitchen", "--consent", "absent.txt")


@pytest.mark.parametrize(
    ("name", "message"), [("my study", "Use only letters"), ("study", "already a study")]
)
def test_an_unusable_study_name_is_explained(name, message):
    make_study()
    with pytest.raises(CommandError, match=message):
        command("create_study", name)


@pytest.mark.parametrize("option", ["--rater", "--budget"])
def test_a_link_for_anyone_is_not_made_when_the_options_ask_for_another_route(option):
    study = make_study()
    with pytest.raises(CommandError, match=option):
        command("launch", "study", "link", option, "5")
    assert not study.launches.exists()


def test_a_piped_export_is_utf_8_whatever_the_terminals_encoding(tmp_path):
    settings = {"ACTIONVEC_HOME": str(tmp_path), "PYTHONIOENCODING": "ascii", "DATABASE_URL": ""}

    def run(*arguments):
        program = [sys.executable, "-m", "annotation_site", *arguments]
        return subprocess.check_output(program, env=os.environ | settings)

    (tmp_path / "actions.txt").write_text("tapping\ngrésillement\n", encoding="utf-8")
    run("create_study", "kitchen", "--actions", tmp_path / "actions.txt")
    assert "tapping,grésillement" in run("export", "kitchen", "vectors").decode()
