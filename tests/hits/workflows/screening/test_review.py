import numpy as np
import pytest

from analysis.errors import InputError
from analysis.protocol import ACTION_NAMES
from analysis.simulation.scoring import honest_scores, invented_truth
from hits import tasks
from hits.models import Agreement, Rating
from hits.workflows.screening import review
from hits.workflows.studies import setup
from hits.workflows.studies.access import Actor
from support.factories import (
    ALL_HIGH,
    ApiRater,
    command,
    import_ratings,
    make_link,
    make_study,
    ratings_file,
    scores,
)

pytestmark = pytest.mark.django_db


def high(count):
    return scores(**dict.fromkeys(ACTION_NAMES[:count], 3))


def excluded(*options):
    return {row["rater"] for row in command("review", "study", *options, "--json")["excluded"]}


def test_fifteen_high_scores_of_twenty_trip_the_rule_and_fourteen_do_not():
    rows = [("clip-000.wav", "fourteen", high(14)), ("clip-000.wav", "fifteen", high(15))]
    import_ratings(make_study(), ratings_file(rows))
    [row] = command("review", "study", "--json")["excluded"]
    assert row["rater"] == "fifteen"
    assert "15 of 20 actions for clip-000.wav" in row["reason"]


def test_one_careless_rating_costs_all_of_a_raters_and_their_clips_are_dealt_again():
    study = make_study(clips=4, clips_per_assignment=2, raters_per_clip=1)
    launch = make_link(study)
    careless = ApiRater(launch)
    careless.work()
    careless.work(ALL_HIGH)
    assert not ApiRater(launch).work()
    tasks.review_assignments()
    assert list(study.clips.values_list("accepted", "open_slots")) == [(0, 1)] * 4
    assert Rating.objects.count() == 4
    assert study.audit_entries.last().automatic
    assert ApiRater(launch).work()


def test_a_careless_rater_cannot_outrun_review():
    careless = ApiRater(make_link(make_study(clips_per_assignment=2)))
    careless.work(ALL_HIGH)
    assert careless.arrive().json()["code"] == "excluded"
    tasks.review_assignments()
    assert careless.row.excluded


def test_a_lab_rater_is_flagged_not_excluded():
    import_ratings(make_study(), ratings_file([("clip-000.wav", "l", ALL_HIGH)]), lab=True)
    result = command("review", "study", "--json")
    assert (result["excluded"], [row["rater"] for row in result["flagged"]]) == ([], ["l"])


def test_review_never_overrides_a_researcher():
    study = make_study()
    rows = [("clip-000.wav", "a", ALL_HIGH), ("clip-000.wav", "b", scores())]
    import_ratings(study, ratings_file(rows))
    assert excluded("--reinstate", "a") == set()
    assert excluded("--exclude", "b", "--reason", "Asked to withdraw.") == {"b"}
    assert excluded("--high-share", "0.5") == {"b"}
    with pytest.raises(InputError, match="needs a reason"):
        review.decide(Actor(study), study.raters.first(), exclude=True)


def test_a_looser_threshold_takes_exclusions_back():
    import_ratings(make_study(), ratings_file([("clip-000.wav", "a", high(16))]))
    assert excluded() == {"a"}
    assert excluded("--high-share", "0.9") == set()


def test_a_dry_run_counts_lab_raters_and_changes_nothing():
    study = make_study()
    import_ratings(study, ratings_file([("clip-000.wav", "a", high(11))]))
    import_ratings(study, ratings_file([("clip-000.wav", "l", high(9))]), lab=True)
    result = command("review", "study", "--dry-run", "--high-share", "0.5", "--json")
    tripped = {t["threshold"]: (t["crowd_raters"], t["lab_raters"]) for t in result["thresholds"]}
    assert (tripped[0.4], tripped[0.5], tripped[0.75]) == ((1, 1), (1, 0), (0, 0))
    assert [row["rater"] for row in result["excluded"]] == ["a"]
    assert excluded() == set()


def crowd(raters, clips):
    rng = np.random.default_rng(0)
    truth = np.stack([invented_truth(bytes([clip]), 20) for clip in clips])
    return [
        (f"clip-{clip:03}.wav", rater, dict(zip(ACTION_NAMES, row.tolist(), strict=True)))
        for rater in raters
        for clip, row in zip(clips, honest_scores(truth, rng), strict=True)
    ]


@pytest.mark.parametrize(("extra_checks", "expected"), [(True, {"zeros"}), (False, set())])
def test_the_agreement_screen_catches_what_the_papers_rule_misses(extra_checks, expected):
    rows = crowd([f"honest-{n}" for n in range(12)], range(12))
    rows += [(f"clip-{clip:03}.wav", "zeros", scores(tapping=0)) for clip in range(12)]
    import_ratings(make_study(clips=12, extra_checks=extra_checks), ratings_file(rows))
    assert excluded() == expected


def test_tasks_measure_agreement_with_the_lab():
    study = make_study(clips=12)
    import_ratings(study, ratings_file(crowd("abc", range(12))))
    import_ratings(
        study, ratings_file([(f, "l", s) for f, _, s in crowd("a", range(12))]), lab=True
    )
    tasks.review_studies()
    tasks.measure_agreement()
    figures = Agreement.objects.get().screened
    twin = figures["per_rater"][study.raters.get(external_id="a").pseudonym]
    assert (twin["kappa"], twin["word"]) == (pytest.approx(1), "almost perfect")
    assert 0 < figures["fleiss_kappa"]["lab_vs_crowd"] < 1


def test_what_ratings_were_given_under_is_locked():
    study = make_study()
    setup.change_study(Actor(study), prompt="Before anyone has rated.")
    ApiRater(make_link(study)).work()
    with pytest.raises(InputError, match="prompt cannot change"):
        setup.change_study(Actor(study), prompt="Afterwards.")
