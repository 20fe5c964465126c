"""People who leave without rating: those who are paid for it, and those who are not."""

from hits.models import Bonus, Offer, Payment
from hits.platforms.interface import Status
from hits.workflows.recruiting import money, tickets
from tests.hits.scene import query_of


def settle(scene):
    for _ in range(2):
        scene.sweep()
        scene.pass_time(minutes=61)
    scene.sweep(1)


def test_someone_screened_out_is_paid_for_their_time_whether_they_return_or_time_out(prolific):
    offer = prolific.launch(extra_checks=True)
    returns, ignores = prolific.take(), prolific.take()
    for worker in (returns, ignores):
        way_back = worker.fail_headphones()
        assert way_back == worker.arrive().json()["exit"]
        assert not query_of(way_back["url"])
        assert "we pay for your time" in way_back["text"]
    assert money.committed(offer) == 3 * 133 + 2 * 72
    returns.give_back()
    settle(prolific)
    assert prolific.paid == {returns.name: 54, ignores.name: 54}
    assert money.spent(offer) == prolific.sandbox.spent
    assert prolific.places == 3


def test_with_no_room_for_the_bonus_they_are_paid_the_place_that_they_hold(prolific):
    offer = prolific.launch(places=3, extra_checks=True)
    worker = prolific.take()
    worker.fail_headphones()
    worker.submit()
    settle(prolific)
    assert prolific.paid == {worker.name: 100}
    assert money.committed(offer) <= offer.budget


def test_someone_screened_out_who_submits_anyway_is_asked_to_return_and_never_rejected(prolific):
    prolific.launch(extra_checks=True)
    worker = prolific.take()
    worker.fail_headphones()
    prolific.sandbox.submit(worker.place, {})
    for days in (8, 14, 0):
        prolific.sweep()
        assert "Please return" in worker.place.feedback
        prolific.pass_time(days=days)
    assert prolific.paid == {worker.name: 100}
    assert not Bonus.objects.exists()


def test_a_screen_out_that_prolific_paid_itself_gets_no_bonus(prolific):
    prolific.launch(extra_checks=True)
    worker = prolific.take()
    worker.fail_headphones()
    worker.place.status = Status.SCREENED_OUT
    prolific.sweep(1)
    assert prolific.offer.screen_outs.get().settled
    assert not Bonus.objects.exists()


def test_a_stream_of_screen_outs_stops_the_buying(prolific):
    offer = prolific.launch(20, extra_checks=True)
    for _ in range(6):
        (worker := prolific.take()).fail_headphones()
        worker.give_back()
    prolific.sweep(1)
    assert (offer.hold, prolific.take()) == (Offer.Hold.SCREEN_OUTS, None)


def test_on_prolific_the_page_does_not_ask_again_what_the_filters_have(scene):
    scene.launch()
    page = scene.take().client.get(f"/rate/{scene.offer.launch.code}/").text
    assert "wearing headphones" in page
    assert ("How old are you" in page) == (scene.platform == "mturk")


def test_declining_submits_no_code(prolific):
    assert not query_of(tickets.decline_exit(prolific.launch().launch)["url"])


def test_an_empty_submission_whose_return_request_is_ignored_is_never_paid(scene):
    scene.launch()
    empty, partial = scene.take(), scene.take()
    partial.arrive()
    partial.rate(1)
    for worker in (empty, partial):
        scene.sandbox.hand_in(worker.place, "NOCODE")
    for days in (6, 2):
        scene.sweep()
        assert empty.payment.state == Payment.State.HELD
        scene.pass_time(days=days)
    scene.sweep()
    scene.pass_time(days=30)
    assert empty.place.status == Status.REJECTED
    assert scene.paid == {partial.name: 100}


def test_after_a_restore_a_submission_without_work_is_left_to_the_researcher(prolific):
    prolific.launch()
    Offer.objects.update(restored=True)
    worker = prolific.take()
    prolific.sandbox.hand_in(worker.place, "")
    prolific.sweep()
    prolific.pass_time(days=8)
    prolific.sweep()
    assert (worker.payment.state, worker.place.feedback) == (Payment.State.HELD, "")
