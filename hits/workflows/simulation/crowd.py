"""Simulated workers, who take places on a sandbox and rate through the site's own workflows."""

from collections import defaultdict
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import numpy as np
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from analysis.simulation import scoring
from hits.models import Assignment, Offer, Rating
from hits.platforms.interface import Exit
from hits.platforms.sandbox import Sandbox
from hits.platforms.sandbox.market import Work
from hits.workflows.collecting import checks, leases, saving
from hits.workflows.collecting.refusals import RefusedError
from hits.workflows.recruiting import admission, tickets

# Of the careless, the share who trip the paper's rule; the rest are of every other kind.
ALL_HIGH = 1 / 3
OTHER_KINDS = [kind for kind in scoring.CARELESS if kind != "all_high"]
RETURNING = 0.3  # of those who finish, the share who look for another place


class Crowd:
    def __init__(
        self, sandbox: Sandbox, offer: Offer, *, careless: float, leaving: float, seed: int
    ) -> None:
        self.sandbox, self.offer, self.study = sandbox, offer, offer.launch.study
        if not self.study.simulated:
            raise ValueError("Simulated raters belong only in a simulated study.")
        self.careless_share, self.leaving_share = careless, leaving
        self.rng = np.random.default_rng(seed)
        self.careless: dict[str, scoring.Style] = {}
        self.finished: list[Work] = []
        self.left = self.hired = 0
        self._regulars: list[str] = []
        self._truth = self._true_scores()

    def work(self) -> int:
        """Take every free place, and spend an assignment's time. Returns how many came."""
        started = [work for worker in self._regulars if (work := self.sandbox.take(worker))]
        self._regulars = []
        while work := self.sandbox.take(f"ASIMULATED{self.hired + 1}"):
            self._hire(work.worker)
            started.append(work)
        arrived = [(work, self._arrive(work)) for work in started]
        self._pass_time(timedelta(minutes=self.offer.minutes))
        for work, assignment in arrived:
            if assignment:
                with transaction.atomic():
                    self._do(work, assignment)
        if not started:
            self._pass_time(timedelta(minutes=self.study.lease_minutes))
        return len(started)

    def _hire(self, worker: str) -> None:
        self.hired += 1
        if self.rng.random() < self.careless_share:
            kind = "all_high" if self.rng.random() < ALL_HIGH else self.rng.choice(OTHER_KINDS)
            self.careless[worker] = scoring.CARELESS[kind]

    def _arrive(self, work: Work) -> Assignment | None:
        query = dict(parse_qsl(urlsplit(self.sandbox.link(work.task, work)).query))
        try:
            return admission.admit(self.offer.launch, address=work.worker, query=query)[0]
        except RefusedError as refusal:
            self._leave(work, refusal.exit)
            return None

    def _do(self, work: Work, assignment: Assignment) -> None:
        if self.rng.random() < self.leaving_share:
            self.left += 1
            if self.rng.random() < 0.5:  # the others just close the page
                self.sandbox.give_back(work)
            return
        if attempt := checks.headphone_attempt(assignment):
            trials = range(1, checks.HEADPHONE_TRIALS + 1)
            heard = [checks.headphone_trial(assignment.rater, attempt, n)[1] for n in trials]
            checks.answer_headphones(assignment, attempt, heard)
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

    def _rate(self, worker: str, assignment: Assignment) -> None:
        ratings = assignment.ratings.exclude(kind=Rating.Kind.PRACTICE).order_by("position")
        dealt = list(ratings.values_list("pk", "clip"))
        truth = np.array([self._truth[clip] for _, clip in dealt])
        scores = scoring.honest_scores(truth, self.rng)
        if style := self.careless.get(worker):
            scores = style(scores, self.rng)
        for (pk, _), row in zip(dealt, scores, strict=True):
            Rating.objects.filter(pk=pk).update(scores="".join(map(str, row)))

    def _leave(self, work: Work, way_back: Exit | None) -> None:
        if way_back and way_back["url"]:
            query = dict(parse_qsl(urlsplit(way_back["url"]).query))
            self.sandbox.submit(work, query | way_back["form"])
        if work.feedback or not work.submitted:
            self.sandbox.give_back(work)

    def _pass_time(self, time: timedelta) -> None:
        """Move the copy's open assignments back in time, which is quicker than waiting."""
        self.sandbox.pass_time(time.total_seconds())
        assignments = self.offer.launch.assignments.filter(status=Assignment.Status.OPEN)
        assignments.update(started_at=F("started_at") - time)
        # Those who are at work renew their leases as they go.
        lease = timedelta(minutes=self.study.lease_minutes)
        quiet = assignments.filter(started_at__lt=timezone.now() - time - lease)
        leases.move(self.study, quiet, Assignment.Status.EXPIRED)

    def _true_scores(self) -> dict[int, np.ndarray]:
        """The lab's view of a clip where it has one, so that honest raters pass the gold clips."""
        width, lab = len(self.study.actions), defaultdict(list)
        given = Rating.objects.lab().accepted().filter(rater__study=self.study)
        for clip, scores in given.values_list("clip", "scores"):
            lab[clip].append(list(map(int, scores)))
        return {
            clip: np.median(lab[clip], axis=0).astype(int)
            if clip in lab
            else scoring.invented_truth(digest.encode(), width)
            for clip, digest in self.study.clips.values_list("pk", "digest")
        }
