"""What a reader must know before trusting a benchmark's figures."""

from collections.abc import Iterator

import numpy as np

from analysis.sec import shipped
from analysis.sec.experiments.task import Task

UNEVEN = 1.5  # two folds that differ this much in size are probably a training and a test set


def caveats(task: Task) -> Iterator[str]:
    if task.predictor and task.predictor.about.name:
        digests = {name: task.dataset.audio[name].digest for name in task.filenames}
        if heard := shipped.count_heard(digests):
            yield (
                f"The shipped predictor was trained on {heard:,} of these {len(digests):,} clips "
                "(ESC-50), and on their classes. Figures with its vectors are therefore too high."
            )
    if task.several and (absent := int((~task.members[task.tested].any(axis=0)).sum())):
        yield f"No test clip has {absent:,} of the labels, so the mAP leaves those out."
    lists = [str(name) for name in task.classes if set(name) & set(",;|")]
    if lists and not task.several and task.labelling == "auto":
        yield (
            f"Each category was taken for one class, also {lists[0]!r}. If such a category lists "
            "several labels, add --labels several."
        )
    sizes = np.unique(task.folds, return_counts=True)[1]
    if not task.has_split and len(sizes) == 2 and sizes.max() > UNEVEN * sizes.min():
        yield (
            "Each of the two folds was trained on in turn. If one is a test set, give the clips a "
            "column `split` with train and test instead."
        )
