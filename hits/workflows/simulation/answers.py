"""How a rehearsal's honest raters answer: like the study's own lab, as far as it has rated."""

from collections import defaultdict

import numpy as np

from analysis.scores import decode
from analysis.simulation.tasks import invented_answers, with_slips
from hits.models import Rating, Study

# With fewer of the lab's clips to copy from, a rater would seem to repeat one answer.
ENOUGH_CLIPS = 10


class Answers:
    def __init__(self, study: Study) -> None:
        self.columns = study.task.columns
        lab: dict[int, list[list[int | None]]] = defaultdict(list)
        given = Rating.objects.lab().accepted().whole().filter(rater__study=study).order_by("pk")
        for clip, scores in given.values_list("clip", "scores"):
            lab[clip].append(decode(scores))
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
                self._invented[clip] = digest.encode()

    def honest(self, clip: int, rng: np.random.Generator) -> np.ndarray:
        """The steps of one rating."""
        if clip in self._invented:
            return invented_answers(self.columns, self._invented[clip], rng)
        return with_slips(self.columns, rng.choice(np.array(self._lab[clip])), rng)
