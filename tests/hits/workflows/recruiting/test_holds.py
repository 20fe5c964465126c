"""Buying stops by itself, and places follow need downwards."""

from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from analysis.errors import InputError
from hits.models import Offer
from hits.workflows.recruiting import holds, launches, losses, money
from hits.workflows.screening import review
from hits.workflows.studies.access import Actor
from support.factories import ApiRater, command, import_ratings, make_link, ratings_file, scores


def exclude_everyone(scene, most=100):
    """Returns how many came."""
    for came in range(most):
        if not (worker := scene.take()):
            return came
        worker.work()
        worker.submit()
        review.decide(Actor(scene.study), worker.row, exclude=True, reason="Guessed.")
        scene.sweep(1)
    return most


def rate_elsewhere(scene, clips, rater="elsewhere"):
    rows = [(f"clip-{number:03}.wav", rater, scores()) for number in clips]
    import_ratings(scene.study, ratings_file(rows))


def free_places(scene):
    sandbox = scene.sandbox
    return sum(
        sandbox.free_places(task) for task in sandbox.tasks.values() if sandbox.is_open(task)
    )


def test_exclusions_far_above_the_quote_stop_the_buying_until_the_researcher_goes_on(scene):
    offer = scene.launch(10, places=1000, clips_per_assignment=1)
    assert exclude_everyone(scene) == 6
    assert "6 of the latest 6 raters were excluded" in scene.warnings
    with pytest.raises(InputError, match="stopped by itself"):
        launches.set_state(Actor(scene.study), offer.launch, "active")
    with pytest.raises(CommandError, match=r"were excluded.*quoted at .*--yes"):
        command("resume", "study")
    assert not scene.take()

    command("resume", "study", "--yes")
    assert exclude_everyone(scene, 1) == 1
    assert scene.warnings == ""
    assert offer.limit == 6 * offer.place_cost + offer.quoted * 3 // 2


def test_under_a_far_larger_budget_a_launch_stops_at_one_and_a_half_times_its_quote(scene):
    offer = scene.launch(1, places=1000, raters_per_clip=1)
    assert exclude_everyone(scene) == 4
    scene.sweep()
    assert offer.hold == Offer.Hold.LIMIT
    assert offer.quoted < scene.sandbox.spent <= 1.5 * offer.quoted


def test_the_first_to_finish_being_careless_does_not_stop_a_launch(prolific):
    prolific.launch(10, clips_per_assignment=1)
    for _ in range(14):
        prolific.take().arrive()
    assert exclude_everyone(prolific, 7) == 7
    assert prolific.warnings == ""


@pytest.mark.parametrize(("people", "stops_at"), [(6, 6), (10, 8), (60, 27), (300, 99)])
def test_how_many_exclusions_are_far_above_the_quote(people, stops_at):
    assert not losses.far_above(stops_at - 1, people, Offer.Hold.EXCLUSIONS)
    assert losses.far_above(stops_at, people, Offer.Hold.EXCLUSIONS)


def test_places_used_up_without_work_stop_the_buying(scene):
    offer = scene.launch(10, clips_per_assignment=1)
    for _ in range(3):
        scene.sandbox.hand_in(scene.take().place, "")
    scene.sweep(1)
    assert (offer.hold, scene.take()) == (Offer.Hold.NO_WORK, None)


def test_ratings_that_cost_far_more_than_quoted_stop_the_buying(prolific):
    offer = prolific.launch(10, raters_per_clip=12)
    prolific.study.clips.exclude(filename="clip-000.wav").update(open_slots=0)
    for _ in range(10):
        prolific.complete()
    prolific.sweep(1)
    assert offer.hold == Offer.Hold.COST
    assert "costs $1.33, against $0.13" in offer.hold_reason


def test_a_finished_study_that_gains_clips_buys_nothing_until_told_to(scene):
    offer = scene.launch(raters_per_clip=1)
    scene.complete()
    scene.sweep()
    scene.add_clips(25)
    scene.sweep()
    assert (offer.hold, scene.places) == (Offer.Hold.MORE_WORK, 1)
    holds.go_on(Actor(scene.study), offer.launch)
    scene.sweep(1)
    assert free_places(scene) == 3


def test_work_that_comes_back_long_after_the_end_waits_for_a_decision(prolific):
    offer = prolific.launch(raters_per_clip=1)
    worker = prolific.complete()
    prolific.sweep()
    assert Offer.objects.exclude(idle_since=None).update(idle_since=timezone.now() - timedelta(60))
    review.decide(Actor(prolific.study), worker.row, exclude=True, reason="Guessed.")
    prolific.sweep()
    assert (offer.hold, prolific.places) == (Offer.Hold.MORE_WORK, 1)


def test_longer_clips_reach_nobody_on_the_old_reward_and_need_a_new_launch(prolific):
    offer = prolific.launch(12)
    prolific.add_clips(10, ms=180_000)
    prolific.add_clips(5, ms=50_000)
    prolific.study.clips.filter(duration_ms=200).update(open_slots=2)
    worker = prolific.take()
    worker.arrive()
    dealt = worker.row.ratings.values_list("clip__duration_ms", flat=True)
    assert 0 < sum(dealt) <= offer.audio_ms < 60_000
    prolific.sweep(1)
    assert (offer.hold, prolific.take()) == (Offer.Hold.LONGER_CLIPS, None)
    with pytest.raises(CommandError, match="stop and launch again"):
        command("resume", "study", "--yes")


def test_places_are_withdrawn_when_most_ratings_are_imported(scene):
    offer = scene.launch(30, raters_per_clip=1, clips_per_assignment=1)
    working = scene.take()
    working.arrive()
    rate_elsewhere(
        scene,
        [n for n in range(30) if not working.row.ratings.filter(clip__filename=f"clip-{n:03}.wav")][
            3:
        ],
    )
    scene.sweep(1)
    assert free_places(scene) == 3
    working.work()
    working.submit()
    for _ in range(3):
        scene.complete()
    scene.sweep(3)
    assert not scene.take()
    assert scene.sandbox.spent == money.committed(offer) == 4 * offer.place_cost


def test_places_are_withdrawn_as_a_link_beside_the_launch_does_the_work(prolific):
    prolific.launch(8, raters_per_clip=1, clips_per_assignment=1)
    link = make_link(prolific.study)
    for _ in range(6):
        ApiRater(link).work()
    prolific.sweep(1)
    assert free_places(prolific) == 2


def test_a_later_prolific_study_is_closed_to_those_whom_it_would_turn_away(prolific):
    prolific.launch(2)
    excluded, heard_all = prolific.complete(), prolific.complete()
    prolific.sweep()
    review.decide(Actor(prolific.study), excluded.row, exclude=True, reason="Guessed.")
    command("stop", "study")
    command("launch", "study", "prolific", "--budget", 50, "--yes")
    assert [bool(prolific.take(name)) for name in (excluded.name, heard_all.name, "ANEW")] == [
        0,
        0,
        1,
    ]
