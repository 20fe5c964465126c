"""Sweeps in processes of their own, at the same time, and killed with no warning."""

import multiprocessing
import os
import signal

import pytest
from django.db import connections

from hits.models import Bonus
from hits.workflows.recruiting import money, sweeps
from support.factories import (
    ALL_HIGH,
    give_bonus,
)
from tests.hits.scene import PAYS_BONUS

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def start(target, *arguments):
    connections.close_all()
    process = multiprocessing.get_context("fork").Process(target=target, args=arguments)
    process.start()
    return process


def die_at_write(offer, number):
    """Heartbeat, but die just before so many writes to the database have been made."""

    def count_down(execute, sql, *rest):
        nonlocal number
        number -= sql.startswith(("INSERT", "UPDATE"))
        if not number:
            os.kill(os.getpid(), signal.SIGKILL)
        return execute(sql, *rest)

    with connections["default"].execute_wrapper(count_down):
        sweeps.sweep(offer)


def busy_launch(scene):
    """It owes two approvals, a bonus, a verdict on careless work, and a replacement for it."""
    scene.launch(raters_per_clip=4, places=6)
    first = scene.complete()
    scene.sweep()
    give_bonus(first.payment, 50, "Thank you.")
    owed = {first.name: 150, scene.complete().name: 100, scene.complete().name: 100}
    scene.complete(ALL_HIGH)
    return owed


def assert_settled(scene, owed):
    scene.sandbox.faults = lambda call: None
    scene.sweep()
    scene.pass_time(minutes=5)
    scene.sweep()
    assert scene.paid == owed
    assert scene.places == 5
    assert Bonus.objects.get().state == Bonus.State.PAID
    assert scene.sandbox.spent == money.spent(scene.offer)


def test_sweeps_at_the_same_time_do_everything_once(scene):
    owed = busy_launch(scene)
    for process in [start(sweeps.sweep, scene.offer) for _ in range(4)]:
        process.join()
        assert process.exitcode == 0
    assert_settled(scene, owed)
    assert sum(scene.sandbox.calls[name] for name in PAYS_BONUS) == 1


def test_a_sweep_killed_during_each_kind_of_call_loses_and_doubles_nothing(scene):
    owed, fatal, victim = busy_launch(scene), set(), multiprocessing.Value("i")

    def kill_once(call):
        if call not in fatal:
            fatal.add(call)
            os.kill(victim.value, signal.SIGKILL)

    def sweep():
        victim.value = os.getpid()
        sweeps.sweep(scene.offer)

    scene.sandbox.faults = kill_once
    while True:
        (process := start(sweep)).join()
        if process.exitcode != -signal.SIGKILL:
            break
    assert fatal & set(PAYS_BONUS)
    assert_settled(scene, owed)


def test_a_sweep_killed_between_writes_loses_and_doubles_nothing(scene):
    owed, deaths = busy_launch(scene), 0
    while True:
        (process := start(die_at_write, scene.offer, deaths + 1)).join()
        if process.exitcode != -signal.SIGKILL:
            break
        deaths += 1
    assert deaths > 5
    assert_settled(scene, owed)
