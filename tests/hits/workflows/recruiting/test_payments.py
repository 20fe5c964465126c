from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from analysis.errors import InputError
from hits.models import AuditEntry, Bonus, Payment, Posting
from hits.platforms.interface import Status
from hits.platforms.sandbox.server import Fault
from hits.workflows.recruiting import money, offers, payments
from hits.workflows.screening import review
from hits.workflows.studies.access import Actor
from support.factories import (
    ALL_HIGH,
    command,
    give_bonus,
)
from tests.hits.scene import APPROVES, PAYS_BONUS, REASON

State = Payment.State


def listed(*options):
    return command("payments", "study", *options, "--json")["launches"][0]


def paid_worker(scene, **options):
    scene.launch(**options)
    worker = scene.complete()
    scene.sweep()
    return worker


def test_what_the_platform_has_already_approved_is_not_approved_again(scene):
    scene.launch()
    workers = [scene.complete() for _ in range(3)]
    scene.sandbox.pay(workers[1].place)
    scene.sweep()
    assert scene.paid == {worker.name: 100 for worker in workers}
    assert sum(scene.sandbox.calls[name] for name in APPROVES) == 2
    assert listed()["payments"] == {"paid": 3}


@pytest.mark.parametrize("fault", Fault)
def test_a_failed_approval_is_neither_forgotten_nor_doubled(scene, fault):
    scene.launch()
    worker = scene.complete()
    scene.fail(APPROVES, fault)
    scene.sweep(1)
    assert worker.payment.state == State.APPROVING
    assert worker.payment.problem
    scene.sweep()
    assert (worker.payment.state, worker.payment.problem) == (State.PAID, "")
    assert scene.paid == {worker.name: 100}


def test_an_empty_account_is_shown_and_the_payment_waits(scene):
    scene.launch()
    worker, scene.sandbox.funds = scene.complete(), 0
    assert "not enough funds" in listed()["listed"][0]["note"]
    scene.sandbox.funds = 1000
    scene.sweep()
    assert scene.paid == {worker.name: 100}


def test_on_mturk_the_papers_rule_rejects_and_that_can_be_undone(mturk):
    mturk.launch()
    worker = mturk.complete(ALL_HIGH)
    mturk.sweep()
    assert (worker.place.status, worker.place.feedback) == (Status.REJECTED, payments.REJECTION)
    command("payments", "study", "--approve", worker.payment.pk)
    assert mturk.paid == {worker.name: 100}
    assert not mturk.accepted
    assert {"rejected work", "approved work"} <= {d.verb for d in AuditEntry.objects.all()}


def test_undoing_a_rejection_cannot_break_the_cap(mturk):
    mturk.launch(places=3)
    worker = mturk.complete(ALL_HIGH)
    mturk.sweep(3)
    assert mturk.places == 4
    with pytest.raises(InputError, match="over the budget"):
        payments.approve(Actor(mturk.study), worker.payment)


def test_only_the_assignment_that_tripped_the_rule_is_rejected(mturk):
    mturk.launch(4, clips_per_assignment=1)
    good, bad = mturk.complete(name="A1"), mturk.complete(ALL_HIGH, "A1")
    mturk.sweep()
    assert (good.place.status, bad.place.status) == (Status.APPROVED, Status.REJECTED)
    assert not mturk.accepted


def test_other_exclusions_are_paid(scene):
    scene.launch(extra_checks=True)
    worker = scene.take()
    worker.arrive()
    worker.answer_attention(wrong=2)
    worker.work()
    worker.submit()
    scene.sweep()
    assert worker.row.excluded
    assert scene.paid == {worker.name: 100}


def test_on_prolific_the_papers_rule_waits_for_the_researcher(prolific):
    prolific.launch()
    kept, refused, cleared = [prolific.complete(ALL_HIGH) for _ in range(3)]
    held = listed()["listed"]
    assert [row["state"] for row in held] == ["held"] * 3
    assert held[0]["decide_by"] == f"{timezone.now() + timedelta(days=21):%Y-%m-%d}"
    with pytest.raises(CommandError, match="needs 100 to"):
        command("payments", "study", "--reject", refused.payment.pk, "--reason", "Bad.")
    command("payments", "study", "--approve", kept.payment.pk)
    command("payments", "study", "--reject", refused.payment.pk, "--reason", REASON)
    review.decide(Actor(prolific.study), cleared.row, exclude=False)
    prolific.sweep()
    assert prolific.paid == {kept.name: 100, cleared.name: 100}
    assert refused.place.feedback == REASON.strip()
    with pytest.raises(InputError, match="only on Prolific's own site"):
        payments.approve(Actor(prolific.study), refused.payment)
    with pytest.raises(InputError, match="since it is: paid"):
        payments.reject(Actor(prolific.study), kept.payment, REASON)


def test_a_rejection_undone_on_the_platforms_site_is_noticed(mturk):
    mturk.launch(raters_per_clip=1)
    worker = mturk.complete(ALL_HIGH)
    mturk.sweep()
    mturk.sandbox.pay(worker.place)
    Posting.objects.update(checked_at=timezone.now() - timedelta(hours=2))
    mturk.sweep()
    assert money.spent(mturk.offer) == mturk.sandbox.spent == 120


def test_submitting_without_doing_the_work_is_held_until_it_is_done(scene):
    scene.launch()
    worker = scene.take()
    scene.sandbox.hand_in(worker.place, "NOCODE")
    scene.sweep()
    assert (worker.payment.state, scene.paid) == (State.HELD, {})
    worker.work()
    scene.sweep()
    assert scene.paid == {worker.name: 100}


def test_returning_finished_work_withdraws_it(prolific):
    prolific.launch()
    worker = prolific.take()
    worker.work()
    worker.give_back()
    prolific.sweep()
    assert not worker.row.ratings.holding_slots()
    assert not prolific.paid


def finish_late(prolific):
    prolific.launch()
    worker = prolific.take()
    worker.arrive()
    prolific.pass_time(minutes=61)
    prolific.sweep()
    worker.work()
    prolific.sweep()
    return worker


def test_finishing_after_a_time_out_shows_as_unpaid_until_it_is_settled(prolific):
    worker = finish_late(prolific)
    assert prolific.accepted == {worker.name}
    assert "after the time limit" in listed()["listed"][0]["note"]
    for _ in range(2):
        command("payments", "study", "--approve", worker.payment.pk)
        prolific.pass_time(minutes=5)
    assert prolific.paid == {worker.name: 100}
    assert listed()["spent"] == prolific.sandbox.spent


def test_a_time_out_approved_on_prolifics_site_counts_on_top_of_the_places(prolific):
    worker = finish_late(prolific)
    prolific.sandbox.pay(worker.place)
    prolific.sweep()
    assert worker.payment.state == State.PAID
    assert money.committed(prolific.offer) == 4 * prolific.offer.place_cost


def test_a_bonus_is_paid_once_however_often_the_command_is_run(scene):
    worker = paid_worker(scene)
    arguments = "payments", "study", "--bonus", worker.payment.pk, "--amount", "1.5", "--reason"
    command(*arguments, "Thank you.")
    with pytest.raises(CommandError, match="has this bonus already"):
        command(*arguments, "Thank you.")
    command(*arguments, "Thank you again.")
    for _ in range(3):
        scene.pass_time(minutes=5)
        scene.sweep()
    assert scene.paid == {worker.name: 400}
    assert (listed()["spent"], listed()["bonuses"]) == (scene.sandbox.spent, [])


def test_a_bonus_for_everyone_goes_to_all_or_none(mturk):
    mturk.launch(places=5)
    names = [mturk.complete().name for _ in range(3)]
    mturk.sweep()
    arguments = "payments", "study", "--bonus-all", "--reason", "It took longer.", "--amount"
    with pytest.raises(CommandError, match=r"\$1.20 over the budget"):
        command(*arguments, "1")
    command(*arguments, "0.60")
    assert mturk.paid == dict.fromkeys(names, 160)


def test_a_bonus_cannot_break_the_cap(scene):
    payment = paid_worker(scene, places=3).payment
    with pytest.raises(InputError, match="over the budget"):
        give_bonus(payment, 1, "Thank you.")
    offers.set_budget(
        Actor(scene.offer.launch.study),
        scene.offer.launch,
        scene.offer.budget + scene.offer.place_cost,
    )
    assert give_bonus(payment, 100, "Thank you.").cost == scene.offer.place_cost


@pytest.mark.parametrize("fault", [Fault.THROTTLE, Fault.ERROR_AFTER, Fault.LOST_REPLY])
def test_a_bonus_whose_call_fails_is_paid_once(scene, fault):
    worker = paid_worker(scene)
    give_bonus(worker.payment, 50, "Thank you.")
    scene.fail(PAYS_BONUS, fault)
    scene.sweep(3)
    scene.pass_time(days=2)
    scene.sweep()
    assert scene.paid == {worker.name: 150}
    assert Bonus.objects.get().state == Bonus.State.PAID


def test_a_prolific_bonus_in_doubt_is_sent_again_only_by_the_researcher(prolific):
    worker = paid_worker(prolific)
    bonus = give_bonus(worker.payment, 50, "Thank you.")
    prolific.fail(PAYS_BONUS, Fault.ERROR_BEFORE)
    prolific.sweep(3)
    with pytest.raises(CommandError, match="on its way"):
        command("payments", "study", "--resend-bonus", bonus.pk)
    Bonus.objects.update(sent_at=timezone.now() - timedelta(hours=2))
    assert listed()["bonuses"][0]["state"] == "in doubt"
    assert prolific.sandbox.calls[PAYS_BONUS[1]] == 1
    command("payments", "study", "--resend-bonus", bonus.pk)
    prolific.pass_time(minutes=5)
    assert prolific.paid == {worker.name: 150}


def test_a_refused_bonus_is_shown_and_frees_its_money(mturk):
    payment = paid_worker(mturk).payment
    before, mturk.sandbox.funds = money.committed(mturk.offer), 0
    bonus = give_bonus(payment, 50, "Thank you.")
    assert "not enough funds" in listed()["bonuses"][0]["note"]
    assert money.committed(mturk.offer) == before
    assert not listed("--cancel-bonus", bonus.pk)["bonuses"]


def test_one_wrong_number_changes_nothing(prolific):
    prolific.launch()
    worker = prolific.complete(ALL_HIGH)
    prolific.sweep()
    with pytest.raises(CommandError, match="no payment 999"):
        command("payments", "study", "--approve", worker.payment.pk, 999)
    assert "Payments that need your decision: 1" in command("payments", "study")
