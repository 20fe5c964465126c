"""Previewing other thresholds. A rule that trips lab raters is too strict: the paper's own test."""

from collections.abc import Collection
from copy import copy
from typing import NamedTuple

from hits.models import Rater, Study
from hits.workflows.screening import rules
from hits.workflows.studies import frames

HIGH_SHARES = (0.4, 0.5, 0.6, 0.75, 0.9)
AGREEMENT_STEPS = (-0.2, -0.1, 0, 0.1, 0.2)


class Outcome(NamedTuple):
    rule: str
    threshold: float
    current: bool
    crowd_raters: int
    lab_raters: int


def preview(study: Study) -> list[Outcome]:
    """How many raters each rule would trip on its own, at and around the study's threshold."""
    lab = set(study.raters.filter(route=Rater.Route.LAB).values_list("pk", flat=True))
    ratings = frames.counted(study, unscreened=True)
    trial, outcomes = copy(study), []

    def note(rule: str, threshold: float, current: bool, tripped: Collection[int]) -> None:
        in_lab = len(lab.intersection(tripped))
        outcomes.append(Outcome(rule, threshold, current, len(tripped) - in_lab, in_lab))

    if study.runs(Rater.Rule.HIGH_SCORES):
        for share in sorted({*HIGH_SHARES, study.high_share}):
            trial.high_share = share
            tripped = rules.high_scoring(trial, ratings)
            note(Rater.Rule.HIGH_SCORES, share, share == study.high_share, tripped)
    if study.runs(Rater.Rule.AGREEMENT):
        frame = frames.ratings_frame(study, ratings.regular())
        for step in (s for s in AGREEMENT_STEPS if -1 <= study.agreement_threshold + s <= 1):
            trial.agreement_threshold = round(study.agreement_threshold + step, 3)
            tripped = rules.disagreeing(trial, frame)
            note(Rater.Rule.AGREEMENT, trial.agreement_threshold, step == 0, tripped)
    return outcomes
