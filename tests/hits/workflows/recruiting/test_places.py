import pytest
from django.core.management import CommandError

from hits import tasks
from hits.models import Launch, Posting
from hits.platforms.sandbox.server import Fault
from hits.workflows.recruiting import money, payments, postings, sweeps, tickets
from hits.workflows.screening import review
from hits.workflows.studies.access import Actor
from support.factories import (
    ALL_HIGH,
    command,
)
from tests.hits.scene import REASON


def test_hits_stay_under_the_fee_for_ten_assignments(mturk):
    mturk.launch(7, clips_per_assignment=1)
    assert [task.places for task in mturk.sandbox.tasks.values()] == [9, 9, 3]


def test_a_large_study_is_bought_in_waves(prolific):
    prolific.launch(40, places=500, clips_per_assignment=1)
    assert prolific.places == postings.WAVE
    prolific.take().arrive()
    prolific.sweep()
    assert prolific.places == postings.WAVE + 1


def test_a_prolific_study_that_has_grown_to_its_limit_is_followed_by_another(prolific, monkeypatch):
    monkeypatch.setattr(prolific.sandbox.client, "places_per_posting", 4)
    prolific.launch()
    for worker in [prolific.complete() for _ in range(3)]:
        prolific.sweep()
        review.decide(Actor(prolific.study), worker.row, exclude=True, reason="Guessed.")
    prolific.sweep()
    assert [task.places for task in prolific.sandbox.tasks.values()] == [4, 2]
    assert all(prolific.take() for _ in range(3))


def test_an_exclusion_buys_one_more_place_even_after_the_study_was_full(scene):
    scene.launch()
    workers = [scene.complete() for _ in range(3)]
    scene.sweep()
    assert not scene.take()
    review.decide(
        Actor(scene.study),
        workers[0].row,
        exclude=True,
        reason="Wrote to say that they had guessed.",
    )
    scene.sweep()
    scene.complete()
    scene.sweep()
    assert (scene.places, len(scene.accepted), len(scene.paid)) == (4, 3, 4)


def test_someone_who_leaves_costs_nothing(scene):
    scene.launch(raters_per_clip=1)
    scene.take().arrive()
    scene.sweep()
    scene.pass_time(minutes=61)
    scene.sweep()
    worker = scene.complete()
    scene.sweep()
    assert scene.paid == {worker.name: 100}
    assert scene.places == 1


def test_a_place_freed_in_a_completed_prolific_study_is_offered_anew(prolific):
    prolific.launch(raters_per_clip=1)
    worker = prolific.complete(ALL_HIGH)
    prolific.offer.budget = prolific.offer.place_cost
    prolific.offer.save()
    prolific.sweep()
    payments.reject(Actor(prolific.study), worker.payment, REASON)
    prolific.sweep(1)
    worker.place.task.status = "COMPLETED"
    prolific.sweep()
    prolific.complete()
    prolific.sweep()
    assert prolific.sandbox.spent == prolific.offer.budget


def test_replacements_stop_at_the_cap_and_go_on_when_it_is_raised(scene):
    offer = scene.launch(places=4)
    while worker := scene.take():
        worker.work()
        worker.submit()
        scene.sweep(1)
        review.decide(Actor(scene.study), worker.row, exclude=True, reason="Guessed.")
        scene.sweep()
    assert scene.sandbox.spent == offer.budget
    assert "budget is too small" in scene.warnings
    with pytest.raises(CommandError, match="must cover"):
        command("payments", "study", "--budget", 1)
    command("payments", "study", "--budget", 50)
    assert scene.take()


def test_an_excluded_worker_sees_no_more_hits_until_reinstated(mturk):
    mturk.launch(7, clips_per_assignment=1)
    worker, early = mturk.complete(ALL_HIGH, "A1"), mturk.take("A1")
    mturk.sweep()
    assert not mturk.take("A1")
    assert "return this HIT" in early.arrive().json()["exit"]["text"]
    review.decide(Actor(mturk.study), worker.row, exclude=False)
    mturk.sweep()
    assert mturk.take("A1")


def test_pausing_and_resuming_reach_the_platform_at_once(scene):
    scene.launch()
    for _ in range(2):
        command("pause", "study")
        assert not scene.sandbox.offered_to("A1")
        command("resume", "study", scene.platform)
        assert scene.sandbox.offered_to("A1")


def test_after_a_stop_those_at_work_and_those_unreviewed_are_still_paid(scene):
    offer = scene.launch()
    unreviewed, working = scene.complete(), scene.take()
    working.arrive()
    command("stop", "study")
    tasks.recruit_and_pay()
    assert not scene.take()
    working.work()
    working.submit()
    for _ in range(3):
        tasks.recruit_and_pay()
    assert scene.paid == {unreviewed.name: 100, working.name: 100}
    assert money.committed(offer) == scene.sandbox.spent
    assert not sweeps.due()
    with pytest.raises(CommandError, match="no such launch"):
        command("resume", "study")


def test_a_pause_on_the_platforms_own_site_is_respected(scene):
    offer = scene.launch()
    scene.sweep()
    tickets.platform_of(offer).pause(Posting.objects.get().external_id)
    scene.sweep()
    assert not scene.take()
    assert "had closed the task" in scene.warnings
    command("resume", "study")
    assert scene.take()


@pytest.mark.parametrize("fault", Fault)
def test_a_failed_posting_is_made_once_even_days_later(scene, fault):
    scene.fail(["CreateHIT", "POST studies/"], fault)
    assert scene.launch().problem
    scene.sandbox.pass_time(3 * 86_400)
    scene.sweep()
    assert (len(scene.sandbox.tasks), scene.places, scene.warnings) == (1, 3, "")
    assert scene.take()


def test_a_hit_whose_reply_was_lost_is_closed_by_a_stop(mturk):
    mturk.fail(["CreateHIT"], Fault.LOST_REPLY)
    mturk.launch()
    command("stop", "study")
    assert mturk.places == 3
    assert not mturk.take()


def test_a_hit_that_mturk_has_deleted_does_not_hold_up_a_stop(mturk):
    mturk.launch(raters_per_clip=1)
    mturk.complete()
    mturk.sweep()
    mturk.sandbox.tasks.clear()
    command("stop", "study")
    assert not sweeps.due()


def test_a_finished_study_makes_no_more_calls(scene):
    scene.launch(raters_per_clip=1)
    scene.complete()
    scene.sweep()
    scene.sandbox.calls.clear()
    scene.sweep()
    assert not scene.sandbox.calls
    assert Launch.objects.get().state == Launch.State.ACTIVE


def test_an_outage_ends_the_sweep_early_and_is_shown(mturk):
    mturk.launch(20, clips_per_assignment=1)
    mturk.sandbox.faults = lambda call: Fault.THROTTLE
    mturk.sweep(1)
    assert mturk.sandbox.failed_calls < len(mturk.sandbox.tasks)
    assert "slow down" in mturk.warnings
