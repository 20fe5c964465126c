import io
from contextlib import suppress

import pytest
from django.core.management import CommandError
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.errors import InputError
from hits.models import Launch, Offer, Study
from hits.platforms import PLATFORMS
from hits.platforms.sandbox.market import Record
from hits.workflows.recruiting import launches, money, offers
from hits.workflows.studies import setup
from hits.workflows.studies.access import Actor
from support.factories import (
    command,
    make_quote,
    make_study,
)


def test_without_a_budget_and_a_yes_nothing_is_posted(scene):
    make_study(20)
    for options in ([], ["--yes"], ["--budget", 50]):
        with pytest.raises(CommandError, match=r"Nothing was (posted|done)"):
            command("launch", "study", scene.platform, *options)
    assert not scene.sandbox.tasks
    assert not Launch.objects.exists()


@pytest.mark.parametrize(("answer", "posted"), [("yes\n", 1), ("y\n", 0), ("", 0)])
def test_at_a_terminal_only_the_word_yes_launches(prolific, monkeypatch, answer, posted):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    make_study()
    monkeypatch.setattr("sys.stdin", Terminal(answer))
    with suppress(CommandError):
        command("launch", "study", "prolific", "--budget", 50)
    assert len(prolific.sandbox.tasks) == posted


def test_launching_twice_posts_once(scene):
    make_study(20)
    arguments = "launch", "study", scene.platform, "--budget", 50, "--yes", "--json"
    launched = command(*arguments)
    with pytest.raises(CommandError, match="already launched"):
        command(*arguments)
    assert scene.places == 6
    assert scene.sandbox.offered_to("A1").url.startswith(launched["url"])


def test_a_study_without_mishaps_costs_its_places_alone(scene):
    offer = scene.launch(20)
    assert (offer.reward, offer.place_cost) == (
        100,
        {"mturk": 120, "prolific": 133}[scene.platform],
    )
    for _ in range(6):
        scene.complete()
    scene.sweep()
    assert (
        scene.sandbox.spent == money.spent(offer) == money.committed(offer) == 6 * offer.place_cost
    )


def test_the_reward_allows_for_the_checks(mturk):
    plain, checked = make_study(), make_study(name="checked", extra_checks=True)
    quotes = [make_quote(study, "mturk") for study in (plain, checked)]
    assert quotes[1].minutes >= quotes[0].minutes + 2
    assert [quote.hourly for quote in quotes] == [1200, 1200]


@pytest.mark.parametrize(("currency", "least"), [("USD", 800), ("GBP", 600)])
def test_pay_below_prolifics_minimum_is_refused(prolific, currency, least):
    study, prolific.sandbox.currency = make_study(), currency
    assert make_quote(study, "prolific", hourly=least, currency=currency).hourly >= least
    with pytest.raises(InputError, match="at least"):
        make_quote(study, "prolific", hourly=least - 1, currency=currency)


def test_slow_raters_bring_a_warning_about_the_minimum(prolific):
    prolific.launch(20)
    workers = [prolific.take() for _ in range(5)]
    prolific.pass_time(minutes=10)
    for worker in workers:
        worker.work()
        worker.submit()
    prolific.sweep()
    assert "an hour. Prolific requires $8.00" in prolific.warnings


def test_an_account_in_another_currency_is_never_charged(prolific):
    prolific.sandbox.currency = "GBP"
    with pytest.raises(InputError, match="pays in GBP"):
        prolific.launch()
    assert not prolific.take()


def test_a_launch_without_funds_says_so_and_can_be_made_again(scene):
    scene.sandbox.funds = 10
    with pytest.raises(InputError, match="not enough funds"):
        scene.launch()
    scene.sandbox.funds = 10_000
    command("launch", "study", scene.platform, "--budget", 50, "--yes")
    for offer in Offer.objects.all():
        scene.offer = offer
        scene.sweep()
    assert (
        sum(task.places for task in scene.sandbox.tasks.values() if scene.sandbox.is_open(task))
        == 3
    )


@pytest.mark.parametrize(
    ("rate", "more", "admitted"), [(95, 4000, False), (96, 1, True), (100, 0, False)]
)
def test_the_rate_filter_and_the_platforms_own_count_filter_both_apply(scene, rate, more, admitted):
    scene.launch()
    scene.sandbox.records["A1"] = Record(
        rate, {"mturk": 1000, "prolific": 50}[scene.platform] + more
    )
    assert bool(scene.take("A1")) == admitted


def test_the_quote_counts_replacements_and_screen_outs_and_shows_the_pool(prolific):
    quote = make_quote(make_study(20, extra_checks=True), "prolific", minutes=9)
    assert (quote.places, quote.forecast.replacements, quote.forecast.screen_outs) == (6, 3, 1)
    assert (quote.screen_out_pay, quote.total, quote.limit) == (54, 9 * 240 + 72, 3348)
    assert dict(quote.lines())["Pool"] == "40,000 people"


def test_a_quote_needs_no_token_and_a_launch_does(prolific, monkeypatch):
    monkeypatch.delenv("PROLIFIC_TOKEN")
    quote = make_quote(make_study(), "prolific", minutes=5)
    assert quote.place_cost == 143
    assert "published rate" in dict(quote.lines())["Fees"]
    with pytest.raises(InputError, match="Set PROLIFIC_TOKEN"):
        offers.launch_paid(Actor(quote.study), quote, 5000)
    assert not Launch.objects.exists()


def test_the_study_goes_into_the_project_that_was_chosen(prolific):
    prolific.sandbox.projects["6" * 24] = "Grant"
    make_study()
    command("launch", "study", "prolific", "--project", "Grant", "--budget", 50, "--yes")
    assert prolific.sandbox.offered_to("A1").fields["project"] == "6" * 24


def test_a_workspace_with_higher_fees_is_noticed_in_the_draft(prolific):
    prolific.sandbox.fee_share = 0.5
    offer = prolific.launch(places=3)
    assert (offer.place_cost, prolific.take()) == (150, None)
    prolific.sweep(1)
    assert "more than the budget" in prolific.warnings


def test_a_reward_that_is_raised_on_prolifics_site_is_read_back(prolific):
    offer = prolific.launch()
    first = prolific.complete()
    prolific.sweep()
    prolific.sandbox.raise_reward(first.place.task, 150)
    prolific.complete()
    prolific.sweep()
    assert money.spent(offer) == prolific.sandbox.spent == 2 * 200
    assert money.committed(offer) == 3 * 200


def test_amazons_endpoints_give_the_closure_before_any_client_is_made(db, monkeypatch):
    monkeypatch.delenv("MTURK_ENDPOINT", raising=False)
    monkeypatch.delattr("hits.platforms.mturk.MTurk._client")
    make_study()
    with pytest.raises(CommandError, match="closed Mechanical Turk on 30 September 2026"):
        command("launch", "study", "mturk", "--budget", 50, "--yes")


def test_a_simulated_study_cannot_spend_money_nor_a_real_one_use_a_sandbox(scene):
    real = make_study()
    with pytest.raises(InputError, match="only simulated"):
        make_quote(real, scene.platform, sandbox=scene.sandbox.service())
    Study.objects.update(simulated=True)
    with pytest.raises(CommandError, match="Only real studies"):
        command("launch", "study", scene.platform, "--budget", 50, "--yes")


def test_raters_are_never_sent_to_an_address_on_this_machine(scene, monkeypatch):
    quote = make_quote(make_study(), scene.platform)
    monkeypatch.setattr(PLATFORMS[scene.platform], "is_local", False)
    with pytest.raises(InputError, match="https"):
        offers.launch_paid(Actor(quote.study), quote, 5000)


def test_later_places_use_the_address_that_the_launch_began_with(mturk, settings):
    settings.PUBLIC_URL = "https://example.org"
    offer = mturk.launch(40, places=9)
    settings.PUBLIC_URL = ""
    offers.set_budget(Actor(offer.launch.study), offer.launch, 10_000)
    mturk.sweep()
    assert [task.url[:19] for task in mturk.sandbox.tasks.values()] == ["https://example.org"] * 2


@pytest.mark.parametrize("text", ["", "12,50", "1.234", "-1", "1e3", "£5", "nan", "1 000", "."])
def test_an_amount_that_could_be_misread_is_refused(text):
    with pytest.raises(InputError, match="Write an amount"):
        money.to_cents(text)


@settings(derandomize=True)
@given(st.integers(0, money.MOST))
def test_an_amount_reads_back_as_it_is_shown(cents):
    assert money.to_cents(money.show(cents, "GBP")[1:]) == cents


def test_the_work_cannot_grow_while_its_reward_stands(prolific):
    launch = prolific.launch(20).launch
    with pytest.raises(InputError, match="reward was set for it"):
        setup.change_study(Actor(launch.study), clips_per_assignment=20)
    launches.set_state(Actor(launch.study), launch, Launch.State.STOPPED)
    setup.change_study(Actor(launch.study), clips_per_assignment=20)
