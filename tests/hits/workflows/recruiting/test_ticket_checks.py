"""Asking the platform about a ticket, before clips are dealt on it."""

import time

import pytest
from django.db import connection

from hits.models import Assignment, Rater
from hits.workflows.operations import erasure
from hits.workflows.recruiting import ticket_checks
from hits.workflows.studies.access import Actor
from support.factories import command

CHECKS = ("GET submissions/ID/", "GetHIT")


def invent(scene, count):
    return [scene.impostor(f"A{n}X", f"{n:024x}").arrive().status_code for n in range(count)]


def test_invented_ids_are_dealt_nothing_so_real_people_find_work(scene):
    scene.launch()
    assert invent(scene, 5) == [400] * 5
    assert not Rater.objects.exists()
    assert all(scene.take().work() for _ in range(3))


def test_someone_elses_ticket_is_refused(prolific):
    prolific.launch()
    ticket = prolific.take().place.id
    for _ in ("by asking", "by the sweep's list"):
        assert prolific.impostor("AOTHER", ticket).arrive().status_code == 400
        prolific.sweep(1)


def test_a_flood_makes_few_calls_and_the_next_sweep_lets_real_people_in(prolific, monkeypatch):
    monkeypatch.setattr(ticket_checks, "MISSES_PER_ADDRESS", 3)
    monkeypatch.setattr(ticket_checks, "_minute", lambda: 0)
    prolific.launch()
    assert invent(prolific, 6) == [400] * 3 + [429] * 3
    assert prolific.sandbox.calls[CHECKS[0]] == 3
    neighbour, elsewhere = prolific.take(), prolific.take()
    elsewhere.client.defaults["REMOTE_ADDR"] = "127.0.0.2"
    assert [w.arrive().status_code for w in (neighbour, elsewhere)] == [429, 201]
    prolific.sweep(1)
    assert neighbour.work()


def test_an_outage_turns_nobody_away_and_is_asked_about_once(scene):
    scene.launch()
    workers = [scene.take() for _ in range(3)]
    with scene.outage():
        assert all(worker.work() for worker in workers)
    assert scene.sandbox.failed_calls == 1


def test_clips_dealt_to_strangers_in_an_outage_come_back_with_the_platform(scene):
    scene.launch()
    real = scene.take()
    with scene.outage():
        real.arrive()
        real.rate(1)
        assert invent(scene, 2) == [201, 201]
    scene.sweep(1)
    assert Assignment.objects.get(status="open").ticket == real.place.id
    assert all(scene.take().work() for _ in range(2))


@pytest.mark.django_db(transaction=True)
def test_a_slow_platform_is_waited_for_outside_any_transaction_and_not_for_long(
    prolific, monkeypatch
):
    monkeypatch.setattr(ticket_checks, "TIMEOUT_SECONDS", 0.05)
    prolific.launch()
    worker, ours, in_transaction = prolific.take(), connection.connection, []

    def dawdle(call):
        in_transaction.append(
            ours.in_transaction
            if connection.vendor == "sqlite"
            else ours.info.transaction_status != 0
        )
        time.sleep(0.3)

    prolific.sandbox.faults = dawdle
    worker.query["PROLIFIC_PID"] = "AOTHER"  # an answer would have been a refusal
    assert worker.arrive().status_code == 201
    assert in_transaction == [False]


def test_after_a_stop_invented_ids_are_refused_even_in_an_outage(scene):
    scene.launch()
    command("stop", "study")
    scene.sweep()
    assert invent(scene, 1) == [400]
    with scene.outage():
        assert invent(scene, 1) == [409]


def test_an_erased_rater_cannot_work_again_on_their_old_ticket(scene):
    scene.launch()
    worker, _ = scene.complete(), scene.take()
    scene.sweep()
    erasure.erase(Actor(scene.study), worker.row)
    assert "is over" in worker.arrive().json()["detail"]
    scene.offer.payments.filter(ticket=worker.place.id).update(worker="")
    assert "is over" in worker.arrive().json()["detail"]
    assert not Rater.objects.exists()
