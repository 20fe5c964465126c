from datetime import timedelta

import pytest

from analysis.protocol import ACTION_NAMES
from hits.models import Rating
from hits.workflows.screening import review
from support.factories import (
    ApiRater,
    command,
    import_ratings,
    make_lab_link,
    make_link,
    make_study,
    ratings_file,
    scores,
)

pytestmark = pytest.mark.django_db

OBVIOUS = scores(tapping=4, ringing=4)


@pytest.fixture
def launch():
    return make_link(make_study(clips=12, clips_per_assignment=3, extra_checks=True))


@pytest.fixture
def rater(launch):
    rater = ApiRater(launch)
    rater.arrive()
    return rater


@pytest.fixture
def gold(launch):
    rows = [(clip.filename, name, OBVIOUS) for clip in launch.study.clips.all() for name in "abc"]
    import_ratings(launch.study, ratings_file(rows), lab=True)
    review.review_study(launch.study)


def rule_after_review(rater):
    review.review_study(rater.launch.study)
    return rater.row.rule


def test_nothing_can_be_rated_before_the_headphone_check(rater):
    assert rater.rate(1).json()["code"] == "headphones_due"


def test_headphone_trials_give_nothing_away(rater):
    sounds = [rater.client.get(url).getvalue() for url in rater.assignment["headphones"]["trials"]]
    assert len(set(sounds)) == 6
    assert len(set(map(len, sounds))) == 1


def test_a_second_attempt_passes_and_the_check_is_not_asked_again(rater):
    for _ in range(2):  # a repeated request does not use up the second attempt
        assert rater.answer_headphones(1, wrong=1).json()["headphones"]["attempt"] == 2
    assert rater.answer_headphones(2).json() == {"headphones": None}
    assert rater.work()
    assert rater.arrive().json()["headphones"] is None


def test_failing_twice_frees_the_clips_and_is_no_misconduct(launch, rater):
    rater.answer_headphones(1, wrong=1)
    assert rater.answer_headphones(2, wrong=1).json()["code"] == "headphones_failed"
    assert rater.answer_headphones(3).json()["code"] == "headphones_failed"
    assert rater.arrive().json()["code"] == "headphones_failed"
    assert set(launch.study.clips.values_list("open_slots", flat=True)) == {3}
    assert rule_after_review(rater) == ""


@pytest.mark.parametrize(
    ("seconds", "wrong", "rule"),
    [(60, 0, ""), (60, 1, ""), (60, 2, "attention"), (0.3, 0, "speed")],
)
def test_conduct_is_judged_by_time_and_by_both_attention_checks(rater, seconds, wrong, rule):
    rater.answer_headphones()
    rater.rate_all()
    assert rater.finish().json()["code"] == "incomplete"
    rater.answer_attention(wrong)
    rater.answer_attention()  # the first answers stand
    rater.finish()
    assignment = rater.row.assignments.get()
    assignment.finished_at = assignment.started_at + timedelta(seconds=seconds)
    assignment.save()
    assert rule_after_review(rater) == rule


def test_gold_is_hidden_and_stays_out_of_counts_and_results(launch, gold):
    rater = ApiRater(launch)
    rater.work(OBVIOUS)
    assert rater.assignment["practice"]["scores"] == OBVIOUS
    assert [set(clip) for clip in rater.assignment["clips"]] == [
        {"position", "audio", "scores", "revision"}
    ] * 4
    assert Rating.objects.filter(kind="gold").count() == 1
    assert sum(launch.study.clips.values_list("accepted", flat=True)) == 3
    assert command("export", "study", "ratings", "--unscreened").count(",link,") == 3
    assert rule_after_review(rater) == ""


def test_missing_gold_clips_excludes(launch, gold):
    rater = ApiRater(launch)
    for _ in range(2):
        rater.work(scores(**dict.fromkeys(ACTION_NAMES[:10], 4)))
    assert rule_after_review(rater) == "gold"


def test_a_panel_of_three_completes_a_study_whose_every_clip_could_be_gold(launch, gold):
    panel = [ApiRater(launch) for _ in range(3)]
    while sum(rater.work(OBVIOUS) for rater in panel):
        pass
    counted = Rating.objects.crowd().accepted().values_list("clip", "rater")
    assert len(counted) == len(set(counted)) == 12 * 3
    assert Rating.objects.filter(kind="practice").count() == 3
    assert Rating.objects.filter(kind="gold").count() >= 3
    assert {rater.arrive().json()["code"] for rater in panel} == {"rated_all"}


def test_a_failed_headphone_check_bars_its_rater_from_that_launch_alone(launch, rater):
    def fail():
        rater.answer_headphones(1, wrong=1)
        assert rater.answer_headphones(2, wrong=1).json()["code"] == "headphones_failed"

    fail()
    rater.launch = make_link(launch.study)
    assert rater.arrive().json()["headphones"]["attempt"] == 1
    fail()
    for rater.launch in launch.study.launches.all():
        assert rater.arrive().json()["code"] == "headphones_failed"
    rater.launch = make_link(launch.study)
    assert rater.work()
    assert launch.study.raters.count() == 1


def test_lab_raters_meet_no_checks(launch, gold):
    reply = ApiRater(make_lab_link(launch.study)).arrive().json()
    assert (reply["headphones"], reply["practice"], reply["attention"]) == (None, None, [])
