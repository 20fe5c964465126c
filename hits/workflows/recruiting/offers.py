"""Pricing a paid launch, starting it, and changing its budget."""

import math
from dataclasses import dataclass

from django.db.models import Avg

from analysis.errors import InputError
from hits.models import Launch, Offer, Rater, Study
from hits.platforms import PLATFORMS
from hits.platforms.interface import Platform, Stage
from hits.workflows import site
from hits.workflows.options import Cents, Options, option
from hits.workflows.recruiting import launches, money, postings, readiness, sweeps
from hits.workflows.studies.access import Actor
from hits.workflows.studies.setup import require_audio
from hits.workflows.studies.slots import unplaced_extra_ratings

# Our estimates, in seconds. `standing` compares them with what raters really take.
INTRODUCTION = 90
CHECKS = 110  # headphones and attention
PER_ACTION = 1.2
PLAYS = 1.5
LAB_CLIPS = 2  # practice and gold

MOST_PER_HOUR = 200_00  # above this, someone has typed cents
SPARE = 0.25


BUDGET = "A hard cap on everything: replacements, bonuses and fees too."


class Terms(Options):
    platform: str = option(choices={name: kind.name for name, kind in reversed(PLATFORMS.items())})
    currency: str = option("USD", "Your account's.", choices=list(money.SYMBOLS))
    hourly: Cents | None = option(
        None, "By default, 12 dollars or 9 pounds.", label="Pay per hour", flag="--pay"
    )
    minutes: int | None = option(
        None, "By default, our estimate.", label="Minutes per assignment", limits=(1, 600)
    )
    # The paper's filters.
    approval_rate_over: int = option(95, label="Approval rate over (%)", limits=(0, 99))
    approvals_over: int = option(1000, label="Tasks approved over", limits=(0, 1_000_000))


class PaidLaunch(Terms):
    reward: Cents = option(help="The quote's. Repeating it is how you agree to spend real money.")
    budget: Cents = option(help=BUDGET)
    skip_doctor: bool = option(False, "Launch even if the doctor finds that raters cannot come.")


@dataclass(frozen=True)
class Quote:
    study: Study
    terms: Terms
    service: Platform
    places: int
    minutes: int
    reward: int
    place_cost: int

    @property
    def hourly(self) -> int:
        return self.reward * 60 // self.minutes

    @property
    def fees(self) -> int:
        return self.places * (self.place_cost - self.reward)

    @property
    def total(self) -> int:
        return self.places * self.place_cost

    @property
    def suggested_budget(self) -> int:
        """With room to replace those who are excluded, in whole dollars or pounds."""
        return math.ceil(math.ceil(self.places * (1 + SPARE)) * self.place_cost / 100) * 100

    def lines(self) -> list[tuple[str, str]]:
        def show(cents: int) -> str:
            return money.show(cents, self.terms.currency)

        rate, approvals = self.terms.approval_rate_over, self.terms.approvals_over
        return [
            ("Places", f"{self.places:,}, of {self.study.clips_per_assignment} clips each"),
            ("Reward", f"{show(self.reward)} for about {self.minutes} minutes"),
            ("Pay per hour", show(self.hourly)),
            ("Open to", f"over {rate}% and over {approvals:,} tasks approved"),
            ("Fees", show(self.fees)),
            ("Total", f"{show(self.total)}, before replacements"),
        ]


def quote(study: Study, terms: Terms, sandbox: Platform | None = None) -> Quote:
    """What finishing the study would cost. This posts nothing."""
    if study.simulated != bool(sandbox):
        raise InputError(
            "Only real studies can spend money, and only simulated ones use a sandbox."
        )
    service, currency = sandbox or PLATFORMS[terms.platform].configured(), terms.currency
    require_audio(study)
    _require_no_other(study)
    extra = math.ceil(unplaced_extra_ratings(study) / study.clips_per_assignment)
    if not (places := postings.places_needed(study) + extra):
        raise InputError(f"Every clip in {study} has its raters already.")
    if currency not in service.hourly_pay:
        raise InputError(f"{service.name} pays in {' or '.join(service.hourly_pay)}.")

    pay = service.hourly_pay[currency]
    hourly = pay.usual if terms.hourly is None else terms.hourly
    minutes = terms.minutes or estimate_minutes(study)
    if not max(pay.least, 1) <= hourly <= MOST_PER_HOUR:
        least, most = money.show(max(pay.least, 1), currency), money.show(MOST_PER_HOUR, currency)
        raise InputError(f"On {service.name}, pay must be at least {least} an hour, up to {most}.")
    reward = math.ceil(hourly * minutes / 60)
    return Quote(study, terms, service, places, minutes, reward, service.cost(reward))


def agreed_quote(actor: Actor, order: PaidLaunch) -> Quote:
    """The quote, provided that the actor may accept it and saw the reward that it pays."""
    actor.require_spending()
    found = quote(actor.study, order)
    if order.reward != found.reward:
        raise InputError("The reward is not the one that was quoted. Work out the cost again.")
    _check_budget(order.budget, found.place_cost, order.currency, "one place")
    return found


def estimate_minutes(study: Study) -> int:
    """For a newcomer, who meets every check."""
    audio_ms = study.clips.exclude(digest="").aggregate(mean=Avg("duration_ms", default=0))["mean"]
    per_clip = PLAYS * audio_ms / 1000 + PER_ACTION * len(study.actions)
    seconds = INTRODUCTION + study.clips_per_assignment * per_clip
    if study.runs(Rater.Rule.HEADPHONES) or study.runs(Rater.Rule.ATTENTION):
        seconds += CHECKS
    if study.runs(Rater.Rule.GOLD):
        seconds += LAB_CLIPS * per_clip
    return math.ceil(seconds / 60)


def launch_paid(actor: Actor, quote: Quote, budget: int, *, skip_doctor: bool = False) -> Launch:
    """Start recruiting. Call this only once the researcher has agreed to the quote and budget."""
    study, terms, service = quote.study, quote.terms, quote.service
    if not service.sandbox:
        actor.require_spending()
    if not service.is_local and not site.site_url().startswith("https://"):
        raise InputError("Raters must be able to reach this site. Give it an https:// address.")
    if not (service.is_local or skip_doctor):
        readiness.require_ready(study)
    _check_budget(budget, quote.place_cost, terms.currency, "one place")
    with study.locked():
        _require_no_other(study)
        launch = study.launches.create(platform=terms.platform)
        offer = Offer.objects.create(
            launch=launch,
            url=site.launch_url(launch),
            endpoint=service.endpoint,
            worker_site=service.worker_site,
            sandbox=service.sandbox,
            currency=terms.currency,
            reward=quote.reward,
            place_cost=quote.place_cost,
            budget=budget,
            minutes=quote.minutes,
            approval_rate_over=terms.approval_rate_over,
            approvals_over=terms.approvals_over,
        )
        note = f"On {service.name}, with a budget of {money.show(budget, terms.currency)}."
        actor.log("launched", note)

    session = sweeps.sweep(offer)
    if session.declined and not offer.postings.filter(stage=Stage.OPEN).exists():
        launches.set_state(actor, launch, Launch.State.STOPPED)
        raise InputError(f"{offer.problem} The launch has been stopped.")
    return offer.launch


def set_budget(actor: Actor, launch: Launch, budget: int) -> None:
    if not launch.is_paid:
        raise InputError("Only a launch on Prolific or MTurk has a budget.")
    actor.require_spending(offer := launch.offer)
    with actor.study.locked():
        _check_budget(budget, money.committed(offer), offer.currency, "what is bought or owed")
        offer.budget = budget
        offer.save(update_fields=["budget"])
        actor.log("set budget", money.show(budget, offer.currency))


def current_offer(study: Study) -> Offer:
    """The study's latest paid launch."""
    if offer := Offer.objects.filter(launch__study=study).last():
        return offer
    raise InputError(f"{study} has not been launched on Prolific or MTurk.")


def _check_budget(budget: int, least: int, currency: str, what: str) -> None:
    if not least <= budget <= money.MOST:
        raise InputError(
            f"The budget must cover {what}, {money.show(least, currency)}, "
            f"and be at most {money.show(money.MOST, currency)}."
        )


def _require_no_other(study: Study) -> None:
    """Two launches would each buy places for the same clips."""
    others = study.launches.exclude(offer=None).exclude(state=Launch.State.STOPPED)
    if other := others.first():
        platform = other.get_platform_display()
        raise InputError(f"{study} is already launched on {platform}. Resume or stop that launch.")
