"""Applying each screening rule to a study's rows. Nothing here writes."""

from collections import defaultdict
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from django.db.models import QuerySet, Sum

from analysis.screening.paper_rule import high_scores, trips_rule
from hits.models import Assignment, Clip, Rater, Rating, Study
from hits.workflows.collecting.checks import HEARD_SHARE

if TYPE_CHECKING:
    import pandas as pd


class Fault(NamedTuple):
    rule: str
    reason: str


Faults = dict[int, Fault]
"""By rater ID."""


def high_scoring(study: Study, ratings: QuerySet[Rating]) -> Faults:
    """The paper's rule."""
    rows = ratings.values_list("rater", "clip", "scores").iterator(10_000)
    tripped = {
        rater: (clip, scores)
        for rater, clip, scores in rows
        if trips_rule(scores, study.high_share)
    }
    clips = Clip.objects.in_bulk([clip for clip, _ in tripped.values()])
    return {
        rater: Fault(
            Rater.Rule.HIGH_SCORES,
            f"Gave a 3 or 4 to {high_scores(scores)} of {len(scores)} actions for {clips[clip]}.",
        )
        for rater, (clip, scores) in tripped.items()
    }


def conduct(study: Study, assignments: QuerySet[Assignment]) -> Faults:
    """Finishing faster than the audio lasts, by our own clock, or failing every attention check."""
    if not study.extra_checks:
        return {}
    rows = assignments.annotate(audio_ms=Sum("ratings__clip__duration_ms", default=0)).values_list(
        "rater", "started_at", "finished_at", "audio_ms", "attention"
    )
    faults = {}
    for rater, started, finished, audio_ms, attention in rows:
        taken, audio = (finished - started).total_seconds() if finished else 0, audio_ms / 1000
        if taken < audio * HEARD_SHARE:
            reason = f"Finished in {taken:.1f} s an assignment with {audio:.1f} s of audio."
            faults[rater] = Fault(Rater.Rule.SPEED, reason)
        elif attention and all(check["answer"] != check["wanted"] for check in attention):
            misses = " and ".join(f"{c['answer']} when told {c['wanted']}" for c in attention)
            faults[rater] = Fault(Rater.Rule.ATTENTION, f"Failed both checks: chose {misses}.")
    return faults


def missed_gold(study: Study) -> Faults:
    from analysis.screening.gold import judge_gold

    keyed = study.clips.filter(gold_key__gt="")
    gold = Rating.objects.finished().filter(kind=Rating.Kind.GOLD, clip__in=keyed)
    answers = defaultdict(list)
    for rater, key, scores in gold.values_list("rater", "clip__gold_key", "scores"):
        answers[rater].append((key, scores))
    reasons = {rater: judge_gold(pairs) for rater, pairs in answers.items()}
    return {rater: Fault(Rater.Rule.GOLD, reason) for rater, reason in reasons.items() if reason}


def disagreeing(
    study: Study, ratings: "pd.DataFrame", excluded: Collection[int], trusted: Collection[int]
) -> Faults:
    from analysis.screening import screen_by_agreement

    threshold = study.agreement_threshold
    verdicts = screen_by_agreement(
        ratings, study.action_names, threshold=threshold, excluded=excluded, trusted=trusted
    )
    reasons = verdicts.reason[verdicts.careless]
    return {int(rater): Fault(Rater.Rule.AGREEMENT, reason) for rater, reason in reasons.items()}
