"""The paper's own ratings, through the commands."""

import io

import pandas as pd
import pytest

from support.factories import command
from support.needs import ESC50_METADATA, PUBLISHED_RATINGS, PUBLISHED_VECTORS, real_data

pytestmark = [real_data, pytest.mark.django_db]


@pytest.fixture(autouse=True)
def published(db):
    command("create_study", "esc50")
    command("import_clips", "esc50", "--metadata", ESC50_METADATA)
    command("import_ratings", "esc50", PUBLISHED_RATINGS)


def exported(*options):
    return pd.read_csv(io.StringIO(command("export", "esc50", *options)))


def test_unscreened_results_are_the_published_ones():
    assert command("import_ratings", "esc50", PUBLISHED_RATINGS, "--json")["added"] == 0
    vectors = exported("vectors", "--unscreened")
    pd.testing.assert_frame_equal(vectors.iloc[:, :24], pd.read_csv(PUBLISHED_VECTORS))
    assert list(vectors.columns[24:]) == ["esc10", "src_file", "take"]
    figures = command("agreement", "esc50", "--unscreened", "--bootstrap", 0, "--json")
    assert figures["fleiss_kappa"] == {
        "crowd": pytest.approx(0.220733, abs=1e-6),
        "lab": None,
        "lab_vs_crowd": None,
        "pooled": None,
    }
    [result] = command("benchmark", "esc50", "--unscreened", "--json")["results"]
    assert (result["features"], result["classifier"]) == ("av", "svm")
    assert result["accuracy"] == pytest.approx(0.4825, abs=0.01)


def test_review_excludes_two_ratings_and_their_clips_fall_short():
    ratings = exported("ratings", "--unscreened")
    short = ratings[ratings.status == "excluded"].filename.tolist()
    assert short == ["2-87799-A-24.wav", "3-149448-A-17.wav"]
    assert len(command("review", "esc50", "--json")["excluded"]) == 2
    assert len(exported("ratings")) == 5998
    assert set(ratings.filename) - set(exported("vectors").filename) == set(short)
    assert len(exported("vectors", "--partial")) == 2000
