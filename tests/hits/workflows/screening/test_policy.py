"""Each check runs where it is valid, and excludes, flags or is off as the study says."""

import importlib
import io
from datetime import timedelta

import numpy as np
import pytest
from django.apps import apps
from django.db.models import F
from django.utils import timezone

from analysis.errors import InputError
from analysis.protocol import ACTION_NAMES, Action
from hits import tasks
from hits.models import Assignment, Rating
from hits.workflows.screening import policy, review, rules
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
from support.other_lists import FEELINGS, Design, scale_ratings, with_careless, with_dissenters
from tests.analysis.ratings import simulated_scores
from tests.hits.researchers import Researcher

pytestmark = pytest.mark.django_db

OWN_LIST = [Action(name) for name in FEELINGS]
OBVIOUS = scores(tapping=4, ringing=4)


def load(study, ratings):
    named = ratings.assign(filename=ratings.filename.map("clip-{:03}.wav".format))
    file = io.BytesIO(named.to_csv(index=False).encode())
    file.name = "ratings.csv"
    import_ratings(study, file)


def standing(*options):
    result = command("review", "study", *options, "--json")
    return {
        row["rater"]: (side, row["rule"])
        for side in ("excluded", "flagged")
        for row in result[side]
    }


def running(study):
    study.refresh_from_db()
    return {check.rule: check.response for check in policy.in_force(study) if check.running}


def miss_attention(rater):
    rater.arrive()
    rater.answer_attention(wrong=2)
    rater.work()


def miss_gold(rater):
    study = rater.launch.study
    rows = [(clip.filename, "lab", OBVIOUS) for clip in study.clips.all()]
    import_ratings(study, ratings_file(rows), lab=True)
    review.review_study(study)
    rater.work(scores(**dict.fromkeys(ACTION_NAMES[:10], 4)))


def fail_headphones(rater):
    rater.arrive()
    if rater.assignment["headphones"]:
        for attempt in (1, 2):
            rater.answer_headphones(attempt, wrong=1)
    rater.work()


FAULTS = {
    "high_scores": lambda rater: rater.work(ALL_HIGH),
    "constant": lambda rater: rater.work(),
    "speed": lambda rater: rater.work(),
    "attention": miss_attention,
    "gold": miss_gold,
    "headphones": fail_headphones,
}


@pytest.mark.parametrize("rule", FAULTS)
def test_each_check_flags_excludes_or_is_off_on_its_own(rule):
    study = make_study(clips=12, clips_per_assignment=4, **{f"{rule}_check": "flag"})
    rater = ApiRater(make_link(study))
    FAULTS[rule](rater)
    Assignment.objects.update(started_at=F("finished_at"), started_tick=F("finished_tick"))
    flag, name = f"--{rule.replace('_', '-')}-check", rater.row.external_id
    assert standing() == {name: ("flagged", rule)}
    assert Rating.objects.crowd().accepted().count() == 4
    if rule != "headphones":
        assert standing(flag, "exclude") == {name: ("excluded", rule)}
    assert standing(flag, "off") == {}


def test_a_check_that_is_off_is_not_put_to_raters():
    study = make_study(extra_checks=True, headphones_check="off", attention_check="off")
    rater = ApiRater(make_link(study))
    rater.arrive()
    assert (rater.assignment["headphones"], rater.assignment["attention"]) == (None, [])
    rater.rate_all()


def test_the_headphone_check_stays_when_the_screen_by_agreement_is_off():
    for name, fields in {
        "a": {"agreement_check": "off"},
        "b": {"headphones_check": "exclude"},
    }.items():
        rater = ApiRater(make_link(make_study(name=name, extra_checks=name == "a", **fields)))
        rater.arrive()
        assert rater.rate(1).json()["code"] == "headphones_due"


def test_the_extra_checks_speak_for_all_but_the_papers_rule_in_both_directions():
    study = make_study(extra_checks=True, speed_check="flag", constant_check="off")
    command("change_study", "study", "--no-extra-checks")
    assert running(study) == {"high_scores": "exclude"}
    owner = Researcher("owner", study)
    owner.api("patch", "", extra_checks=True, agreement_check="flag")
    on = dict.fromkeys(["high_scores", "constant", "speed", "attention", "headphones"], "exclude")
    assert running(study) == on | {"agreement": "flag"}


def test_a_paid_launch_cannot_gain_a_check_that_takes_time(mturk):
    study = mturk.launch().launch.study
    setup.change_study(Actor(study), speed_check="flag")
    with pytest.raises(InputError, match="reward was set"):
        setup.change_study(Actor(study), headphones_check="flag")


@pytest.mark.parametrize("extra_checks", [True, False])
def test_on_a_list_of_scales_high_scores_are_no_fault_and_guessing_is(extra_checks):
    study = make_study(clips=60, actions=OWN_LIST, extra_checks=extra_checks)
    rng = np.random.default_rng(0)
    ratings, guessers = with_careless(scale_ratings(FEELINGS, Design(60), rng), 0.2, rng)
    ratings.loc[ratings.rater.isin(guessers).idxmin(), list(FEELINGS)] = 4
    load(study, ratings)
    out = {name for name, (side, _) in standing().items() if side == "excluded"}
    assert out == {str(rater) for rater in guessers if extra_checks}
    assert not rules.breaks_paper_rule(study, Rating.objects.all())
    for said in command("review", "study"), Researcher("owner", study).get("rules/").text:
        assert "On this list, honest raters can trip it." in said
    assert ("excluded", "high_scores") in standing("--high-scores-check", "exclude").values()


def test_gold_only_flags_on_a_list_that_its_limits_were_not_set_for():
    assert make_study(actions=OWN_LIST, extra_checks=True).response_to("gold") == "flag"


def test_whoever_the_release_wrongly_excluded_comes_back_by_itself():
    study = make_study(clips=10, actions=OWN_LIST, high_scores_check="exclude")
    ratings = scale_ratings(FEELINGS, Design(10), np.random.default_rng(0))
    load(study, ratings.assign(**dict.fromkeys(FEELINGS[1:], 4)))
    assert len(standing()) == 3
    type(study).objects.update(high_scores_check="auto", next_review_at=timezone.now())
    importlib.import_module("hits.migrations.0009_review_again").make_review_due(apps, None)
    tasks.review_studies()
    assert set(study.clips.values_list("accepted", flat=True)) == {3}


def test_consistent_dissenters_are_flagged_and_a_flag_can_be_cleared():
    study = make_study(clips=12, extra_checks=True)
    truth, design = simulated_scores(12).max(axis=1), Design(12, 20, 12, panels=True)
    ratings, raters = with_dissenters(truth, design, 0.15, np.random.default_rng(0), swap=False)
    load(study, ratings)
    import_ratings(study, ratings_file([("clip-000.wav", "lab", ALL_HIGH)]), lab=True)
    flagged = {str(rater): ("flagged", "agreement") for rater in raters}
    assert standing() == flagged | {"lab": ("flagged", "high_scores")}

    owner, page = Researcher("owner", study), f"raters/{study.raters.get(route='lab').pk}/"
    assert "Clear the flag" in owner.get(page).text
    owner.post(f"{page}decide/", reinstate="")
    assert standing() == flagged


def test_thirty_identities_with_one_answer_do_not_fill_a_study():
    study = make_study(clips=40, clips_per_assignment=4, constant_check="exclude")
    launch = make_link(study)
    for _ in range(30):
        assert ApiRater(launch).work(scores(tapping=0))
    assert set(standing().values()) == {("excluded", "constant")}
    assert set(study.clips.values_list("accepted", "open_slots")) == {(0, 3)}


@pytest.mark.parametrize(
    ("elapsed", "ticks", "fast"),
    [
        (0.1, (50, 50.1), True),
        (-240, (50, 110), False),  # the clock was set back five minutes
        (0.1, (50, 350.1), False),  # and the work took just that long
        (60, (50, 50.1), False),  # a restart, or another machine
        (0.1, (None, None), True),  # stored by 0.1.0
        (-240, (None, None), False),
    ],
)
def test_only_two_clocks_that_agree_can_exclude_for_speed(elapsed, ticks, fast):
    rater = ApiRater(make_link(make_study(speed_check="exclude")))
    rater.work()
    done = Assignment.objects.get()
    assert 0 < done.finished_tick - done.started_tick < 60
    done.finished_at = done.started_at + timedelta(seconds=elapsed)
    done.started_tick, done.finished_tick = ticks
    done.save()
    assert bool(standing()) == fast


def test_work_is_not_rejected_by_a_rule_that_does_not_exclude(mturk):
    study = mturk.launch(high_scores_check="flag").launch.study
    worker = mturk.complete(ALL_HIGH)
    review.decide(Actor(study), worker.row, exclude=True, reason="Asked to withdraw.")
    mturk.sweep()
    assert mturk.paid == {worker.name: 100}
