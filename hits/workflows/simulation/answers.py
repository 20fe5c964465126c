"""How a rehearsal's honest raters answer: like the study's own lab, as far as it has rated."""

from collections import defaultdict

import numpy as np

from analysis.protocol import MAX_SCORE
from analysis.simulation import scoring
from hits.models import Rating, Study

# With fewer of the lab's clips to copy from, a rater would seem to repeat one answer.
ENOUGH_CLIPS = 10
SLIPS = 0.15  # the share of scores above 0 that a rater gives one higher or lower


class Answers:
    def __init__(self, study: Study) -> None:
        lab: dict[int, list[list[int]]] = defaultdict(list)
        given = Rating.objects.lab().accepted().filter(rater__study=study).order_by("pk")
        for clip, scores in given.values_list("clip", "scores"):
            if scores.isdigit():
                lab[clip].append(list(map(int, scores)))
        self.are_the_labs = len(lab) >= ENOUGH_CLIPS

        clips = list(study.clips.order_by("pk").values_list("pk", "category", "digest"))
        rated, by_category = list(lab), defaultdict(list)
        for clip, category, _ in clips:
            if clip in lab:
                by_category[category].append(clip)
        self._lab, self._invented = dict(lab), {}
        for number, (clip, category, digest) in enumerate(clips):
            if clip in lab:
                continue
            if self.are_the_labs:
                alike = by_category[category] if category else []
                models = alike if len(alike) > 1 else rated
                self._lab[clip] = lab[models[number % len(models)]]
            else:
                self._invented[clip] = scoring.invented_truth(digest.encode(), len(study.actions))

    def honest(self, clip: int, rng: np.random.Generator) -> np.ndarray:
        if clip in self._invented:
            return scoring.honest_scores(self._invented[clip], rng)
        scores = rng.choice(self._lab[clip])
        slips = rng.choice([-1, 0, 1], len(scores), p=[SLIPS / 2, 1 - SLIPS, SLIPS / 2])
        return (scores + slips * (scores > 0)).clip(0, MAX_SCORE)
