"""A pilot has lab ratings alone, and its copy has gaps where the list of actions was revised."""

import csv
import io

import pytest

from analysis.protocol import ACTION_NAMES, ACTIONS
from analysis.screening.paper_rule import trips_rule
from hits.models import Rating, Study
from hits.workflows.screening import review
from hits.workflows.studies import setup, slots
from hits.workflows.studies.access import Actor
from hits.workflows.studies.copying import copy_study
from support.factories import (
    ApiRater,
    command,
    import_ratings,
    make_lab_link,
    make_link,
    ratings_file,
    scores,
)
from tests.hits.researchers import catch_up

REVISED = ["humming", *ACTION_NAMES[1:]]


@pytest.fixture
def pilot(study):
    rows = [
        (f"clip-00{n}.wav", rater, scores(tapping=4, ringing=n % 2 * ringing))
        for rater, ringing in [("ana", 4), ("ben", 3)]
        for n in range(6)
    ]
    import_ratings(study, ratings_file(rows), lab=True)
    return study


@pytest.fixture
def revised(pilot, owner):
    """The copy takes the name "study", which the researchers' requests use."""
    setup.change_study(Actor(pilot), name="pilot")
    return copy_study(Actor(pilot), "study", REVISED).study


def exported(*arguments):
    return list(csv.DictReader(io.StringIO(command("export", "study", *arguments))))


def test_a_pilot_shows_the_labs_agreement_and_vectors_marked_as_the_labs(pilot, owner):
    report = command("agreement", "study", "--bootstrap", 0, "--json")
    # Of 120 items, 3 are disputed; of 240 scores, 15 are 4s, 3 are 3s and 222 are 0s.
    chance = 1 - (15**2 + 3**2 + 222**2) / 240**2
    assert report["fleiss_kappa"]["lab"] == pytest.approx(1 - 3 / 120 / chance)
    assert set(ACTION_NAMES) - set(report["lab_findings"]["unused"]) == {"tapping", "ringing"}

    assert exported("vectors", "--partial") == []
    row = exported("vectors", "--lab")[1]
    assert (float(row["tapping"]), float(row["ringing"]), row["rater"]) == (12, 10.5, "lab")

    make_lab_link(pilot)
    catch_up(pilot)
    assert "Nobody gave a 3 or 4 to" in owner.get("agreement/").text
    assert "within the lab" in owner.get().text
    heat = owner.get("heat-map/")
    assert (heat.context["lab"], len(heat.context["clips"])) == (True, 6)
    clip = owner.api("get", "clips/").json()["results"][0]
    assert (clip["lab"], clip["vector"]["tapping"]) == (True, 12)


def test_the_crowds_first_rating_ends_the_labs_stand_in(pilot, owner):
    import_ratings(pilot, ratings_file([("clip-000.wav", "x", scores(tapping=1))]))
    first, second, *_ = owner.api("get", "clips/").json()["results"]
    assert (first["lab"], first["vector"]["tapping"], second["vector"]) == (False, 3, None)


def test_a_copy_keeps_meanings_and_unchanged_scores_and_invents_none(pilot, tmp_path):
    import_ratings(pilot, ratings_file([("clip-000.wav", "crowd", scores(calling=2))]))
    (tmp_path / "new.csv").write_text("name,meaning\nhumming,\nringing,bells only\nTapping,")
    copied = command("copy_study", "study", "next", "--actions", tmp_path / "new.csv", "--json")
    assert (copied["clips"], copied["unscored"]) == (6, ["humming", "ringing"])
    copy = Study.objects.get(name="next")
    assert copy.actions[2] == {"name": "Tapping", "meaning": dict(ACTIONS)["tapping"]}
    kept = Rating.objects.filter(rater__study=copy).values_list("rater__external_id", "scores")
    assert sorted(kept) == [("ana", "--4")] * 6 + [("ben", "--4")] * 6
    assert set(copy.clips.values_list("open_slots", flat=True)) == {3}


def test_a_gap_is_empty_in_every_file_page_and_reply(revised, owner):
    revised.clips.update(category="tone")
    catch_up(revised)
    for row in exported("ratings") + exported("vectors", "--lab"):
        assert (row["humming"], bool(row["tapping"])) == ("", True)
    assert owner.download("vectors", "npz", lab=True)
    clip, rater = revised.clips.first().pk, revised.raters.first().pk
    assert owner.api("get", f"clips/{clip}/ratings/").json()["results"][0]["scores"] == {
        name: None if name == "humming" else 4 * (name == "tapping") for name in REVISED
    }
    assert owner.api("get", "classes/").json()["results"][0]["vector"]["humming"] is None
    for page in (f"clips/{clip}/", f"raters/{rater}/", "heat-map/"):
        assert "Not scored" in owner.get(page).text
    for page in ("clips/", "agreement/", "downloads/"):
        assert owner.get(page).status_code == 200


def test_gold_and_practice_judge_only_what_the_lab_scored(revised):
    setup.change_study(Actor(revised), extra_checks=True, clips_per_assignment=2)
    review.review_study(revised)
    assert {key[0] for key in revised.clips.values_list("gold_key", flat=True)} == {"."}
    rater = ApiRater(make_link(revised))
    practice = rater.arrive().json()["practice"]["scores"]
    assert (practice["humming"], practice["tapping"]) == (None, 4)
    assert rater.work(dict.fromkeys(REVISED, 0) | {"humming": 4, "tapping": 4})
    review.review_study(revised)
    assert not revised.raters.exclude(rule="").exists()


def test_a_crowd_rating_with_a_gap_fills_no_slot(revised):
    rater = revised.raters.create(route="imported", external_id="old")
    clip = revised.clips.get(filename="clip-000.wav")
    clip.ratings.create(rater=rater, scores="-" + "1" * 19)
    slots.recount(revised.clips.all())
    clip.refresh_from_db()
    assert (clip.accepted, clip.open_slots) == (0, 3)
    [row] = exported("vectors", "--partial")
    assert (row["humming"], float(row["tapping"])) == ("", 3)


def test_the_papers_rule_counts_the_actions_that_were_asked_unless_they_were_few():
    assert trips_rule("4" * 15 + "0" * 5 + "--")
    assert not trips_rule("4" * 14 + "0" * 6 + "--")
    assert not trips_rule("4444" + "-" * 16)
