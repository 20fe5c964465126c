"""Pricing a paid launch, starting it, and changing its budget."""

import math
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import Avg

from analysis.errors import InputError
from hits.models import Launch, Offer, Study
from hits.platforms import PLATFORMS
from hits.platforms.interface import Platform, Stage
from hits.workflows.collecting.dealing import unplaced_extra_ratings
from hits.workflows.recruiting import launches, money, postings, sweeps

# The paper's filters.
APPROVAL_RATE_OVER = 95
APPROVALS_OVER = 1000

# Our estimates, in seconds. `standing` compares them with what raters really take.
INTRODUCTION = 90
CHECKS = 110  # headphones and attention
PER_ACTION = 1.2
PLAYS = 1.5
LAB_CLIPS = 2  # practice and gold

MOST_MINUTES = 600
MOST_PER_HOUR = 200_00  # above this, someone has typed cents
SPARE = 0.25


@dataclass(frozen=True)
class Quote:
    study: Study
    platform: str
    service: Platform
    currency: str
    places: int
    minutes: int
    reward: int
    place_cost: int
    approval_rate_over: int
    approvals_over: int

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
            return money.show(cents, self.currency)

        filters = f"over {self.approval_rate_over}% and over {self.approvals_over:,} tasks approved"
        return [
            ("Places", f"{self.places:,}, of {self.study.clips_per_assignment} clips each"),
            ("Reward", f"{show(self.reward)} for about {self.minutes} minutes"),
            ("Pay per hour", show(self.hourly)),
            ("Open to", filters),
            ("Fees", show(self.fees)),
            ("Total", f"{show(self.total)}, before replacements"),
        ]


def quote(
    study: Study,
    platform: str,
    *,
    hourly: int | None = None,
    minutes: int | None = None,
    currency: str = "USD",
    approval_rate_over: int = APPROVAL_RATE_OVER,
    approvals_over: int = APPROVALS_OVER,
    sandbox: Platform | None = None,
) -> Quote:
    """What finishing the study would cost. This posts nothing."""
    if study.simulated != bool(sandbox):
        raise InputError(
            "Only real studies can spend money, and only simulated ones use a sandbox."
        )
    service = sandbox or PLATFORMS[platform].configured()
    launches.require_audio(study)
    _require_no_other(study)
    extra = math.ceil(unplaced_extra_ratings(study) / study.clips_per_assignment)
    if not (places := postings.places_needed(study) + extra):
        raise InputError(f"Every clip in {study} has its raters already.")
    if currency not in service.hourly_pay:
        raise InputError(f"{service.name} pays in {' or '.join(service.hourly_pay)}.")

    pay = service.hourly_pay[currency]
    hourly = pay.usual if hourly is None else hourly
    minutes = estimate_minutes(study) if minutes is None else minutes
    if not max(pay.least, 1) <= hourly <= MOST_PER_HOUR:
        least, most = money.show(max(pay.least, 1), currency), money.show(MOST_PER_HOUR, currency)
        raise InputError(f"On {service.name}, pay must be at least {least} an hour, up to {most}.")
    if not 1 <= minutes <= MOST_MINUTES:
        raise InputError(f"An assignment must take from 1 to {MOST_MINUTES} minutes.")
    if not (0 <= approval_rate_over < 100 and 0 <= approvals_over <= 1_000_000):
        raise InputError("The filters take a rate of 0 to 99%, and up to a million approved tasks.")
    reward = math.ceil(hourly * minutes / 60)
    return Quote(
        study=study,
        platform=platform,
        service=service,
        currency=currency,
        places=places,
        minutes=minutes,
        reward=reward,
        place_cost=service.cost(reward),
        approval_rate_over=approval_rate_over,
        approvals_over=approvals_over,
    )


def estimate_minutes(study: Study) -> int:
    """For a newcomer, who meets every check."""
    audio_ms = study.clips.exclude(digest="").aggregate(mean=Avg("duration_ms", default=0))["mean"]
    per_clip = PLAYS * audio_ms / 1000 + PER_ACTION * len(study.actions)
    seconds = INTRODUCTION + study.clips_per_assignment * per_clip
    if study.extra_checks:
        seconds += CHECKS + LAB_CLIPS * per_clip
    return math.ceil(seconds / 60)


def launch_paid(quote: Quote, budget: int, user: User | None = None) -> Launch:
    """Start recruiting. Call this only once the researcher has agreed to the quote and budget."""
    study, service = quote.study, quote.service
    if not service.is_local and not launches.site_url().startswith("https://"):
        raise InputError("Raters must be able to reach this site. Set ACTIONVEC_URL to https://...")
    _check_budget(budget, quote.place_cost, quote.currency, "one place")
    with study.locked():
        _require_no_other(study)
        launch = study.launches.create(platform=quote.platform)
        offer = Offer.objects.create(
            launch=launch,
            url=launches.launch_url(launch),
            endpoint=service.endpoint,
            worker_site=service.worker_site,
            sandbox=service.sandbox,
            currency=quote.currency,
            reward=quote.reward,
            place_cost=quote.place_cost,
            budget=budget,
            minutes=quote.minutes,
            approval_rate_over=quote.approval_rate_over,
            approvals_over=quote.approvals_over,
        )
        note = f"On {service.name}, with a budget of {money.show(budget, quote.currency)}."
        study.audit_entries.create(user=user, verb="launched", note=note)

    session = sweeps.sweep(offer)
    if session.declined and not offer.postings.filter(stage=Stage.OPEN).exists():
        launches.set_state(launch, Launch.State.STOPPED, user)
        raise InputError(f"{offer.problem} The launch has been stopped.")
    return offer.launch


def set_budget(offer: Offer, budget: int, user: User | None = None) -> None:
    study = offer.launch.study
    with study.locked():
        _check_budget(budget, money.committed(offer), offer.currency, "what is bought or owed")
        offer.budget = budget
        offer.save(update_fields=["budget"])
        study.audit_entries.create(
            user=user, verb="set budget", note=money.show(budget, offer.currency)
        )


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
