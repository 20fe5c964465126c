"""Simulated workers, who take places on a sandbox and rate through the site's own workflows."""

from datetime import timedelta
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import numpy as np
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from analysis.errors import InputError
from analysis.scores import encode
from analysis.simulation import scoring
from analysis.simulation.tasks import about_themselves, in_style
from hits.models import Assignment, Offer, Rating
from hits.platforms.interface import Exit
from hits.platforms.sandbox import Sandbox
from hits.platforms.sandbox.market import Work
from hits.workflows.collecting import checks, leases, raters, saving
from hits.workflows.collecting.refusals import RefusedError
from hits.workflows.recruiting import admission, tickets
from hits.workflows.simulation.answers import Answers

# Of the careless, the share who trip the paper's rule; the rest are of every other kind.
ALL_HIGH = 1 / 3
OTHER_KINDS = [kind for kind in scoring.CARELESS if kind != "all_high"]
RETURNING = 0.3  # of those who finish, the share who look for another place


class Habits(NamedTuple):
    """Each is a share of the people who get that far."""

    careless: float
    leaving: float
    no_headphones: float
    ignoring: float  # a request to return the task


class Crowd:
    def __init__(self, sandbox: Sandbox, offer: Offer, habits: Habits, seed: int) -> None:
        self.sandbox, self.offer, self.study = sandbox, offer, offer.launch.study
        if not self.study.simulated:
            raise ValueError("Simulated raters belong only in a simulated study.")
        self.habits, self.rng = habits, np.random.default_rng(seed)
        self.careless: dict[str, scoring.Style] = {}
        self.finished: list[Work] = []
        self.left = self.screened_out = self.hired = 0
        self._regulars: list[str] = []
        self.answers = Answers(self.study)

    def work(self) -> int:
        """Take every free place, and spend an assignment's time. Returns how many came."""
        started = [work for worker in self._regulars if (work := self.sandbox.take(worker))]
        self._regulars = []
        while work := self.sandbox.take(f"ASIMULATED{self.hired + 1}"):
            self._hire(work.worker)
            started.append(work)
        arrived = [(work, self._arrive(work)) for work in started]
        self.pass_time(timedelta(minutes=self.offer.minutes))
        for work, assignment in arrived:
            if assignment:
                with transaction.atomic():
                    self._do(work, assignment)
        if not started:
            self.pass_time(timedelta(minutes=self.offer.minutes_allowed))
        return len(started)

    def _hire(self, worker: str) -> None:
        self.hired += 1
        if self.rng.random() < self.habits.careless:
            kind = "all_high" if self.rng.random() < ALL_HIGH else self.rng.choice(OTHER_KINDS)
            self.careless[worker] = scoring.CARELESS[kind]

    def _arrive(self, work: Work) -> Assignment | None:
        query = dict(parse_qsl(urlsplit(self.sandbox.link(work.task, work)).query))
        try:
            return admission.admit(self.offer.launch, address=work.worker, query=query)[0]
        except RefusedError as refusal:
            self._leave(work, refusal.exit)
        except InputError:
            self.sandbox.give_back(work)
        return None

    def _do(self, work: Work, assignment: Assignment) -> None:
        if self.rng.random() < self.habits.leaving:
            self.left += 1
            if self.rng.random() < 0.5:  # the others just close the page
                self.sandbox.give_back(work)
            return
        try:
            self._check_headphones(work, assignment)
        except RefusedError as refusal:
            self.screened_out += 1
            self._leave(work, refusal.exit)
            return
        if questions := self.study.task.questions:
            raters.answer_questions(assignment, about_themselves(questions, self.rng))
        self._rate(work.worker, assignment)
        for number, check in enumerate(assignment.attention, 1):
            guesses = work.worker in self.careless and self.rng.random() < 0.5
            answer = int(self.rng.integers(5)) if guesses else check["wanted"]
            checks.answer_attention(assignment, number, answer)
        saving.finish(assignment)
        self._leave(work, tickets.exit_after(assignment))
        self.finished.append(work)
        if self.rng.random() < RETURNING:
            self._regulars.append(work.worker)

    def _check_headphones(self, work: Work, assignment: Assignment) -> None:
        rater, trials = assignment.rater, range(1, checks.HEADPHONE_TRIALS + 1)
        mishears = self.rng.random() < self.habits.no_headphones
        while attempt := checks.headphone_attempt(assignment):
            heard = [(checks.headphone_trial(rater, attempt, n)[1] + mishears) % 3 for n in trials]
            checks.answer_headphones(assignment, attempt, heard)
        with tickets.way_back(self.offer.launch, tickets.ticket_of(assignment)):
            checks.refuse_if_failed(rater)

    def _rate(self, worker: str, assignment: Assignment) -> None:
        ratings = assignment.ratings.exclude(kind=Rating.Kind.PRACTICE).order_by("position")
        dealt = list(ratings.values_list("pk", "clip"))
        scores = np.array([self.answers.honest(clip, self.rng) for _, clip in dealt])
        if style := self.careless.get(worker):
            scores = in_style(self.answers.columns, scores, style, self.rng)
        for (pk, _), row in zip(dealt, scores, strict=True):
            Rating.objects.filter(pk=pk).update(scores=encode(row.tolist()))

    def _leave(self, work: Work, way_back: Exit | None) -> None:
        form = way_back and dict(parse_qsl(urlsplit(way_back["url"]).query)) | way_back["form"]
        if form:
            self.sandbox.submit(work, form)
        elif self.rng.random() >= self.habits.ignoring:
            self.sandbox.give_back(work)
        elif not self.sandbox.framed and self.rng.random() < 0.5:  # the others just close the page
            self.sandbox.submit(work, {})

    def pass_time(self, time: timedelta) -> None:
        """Move the copy's rows back in time, which is quicker than waiting."""
        self.sandbox.pass_time(time.total_seconds())
        self.offer.payments.exclude(return_asked_at=None).update(
            return_asked_at=F("return_asked_at") - time
        )
        assignments = self.offer.launch.assignments.filter(status=Assignment.Status.OPEN)
        assignments.update(started_at=F("started_at") - time)
        # Those who are at work renew their leases as they go.
        lease = timedelta(minutes=self.offer.minutes + self.study.lease_minutes)
        quiet = assignments.filter(started_at__lt=timezone.now() - lease)
        leases.move(self.study, quiet, Assignment.Status.EXPIRED)
