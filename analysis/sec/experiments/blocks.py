"""What each block of a task adds to another in classification: do materials add to actions?"""

from collections.abc import Sequence

from analysis.errors import InputError
from analysis.sec.classifiers.split import Inputs
from analysis.sec.experiments.task import Task
from analysis.tasks.scales import Columns, by_block, dimensions
from analysis.wording import joined


def additions(columns: Columns, baseline: str) -> list[tuple[str, ...]]:
    """Each of the other blocks and, if there are several, all of them together."""
    names = list(by_block(columns))
    if len(names) < 2:
        raise InputError("This task has one block, so there are none to compare.")
    if baseline not in names:
        raise InputError(f"The task has no block {baseline!r}. Choose {joined(names, 'or')}.")
    others = tuple(name for name in names if name != baseline)
    return list(dict.fromkeys([*((name,) for name in others), others]))


def block_inputs(task: Task, blocks: Sequence[str]) -> Sequence[Inputs]:
    """The part of the vectors that these blocks give, for each fold."""
    kept = [each.block in blocks for each in dimensions(task.dataset.columns)]
    return task.in_every_fold(Inputs([task.from_both_ends(task.av[:, kept])]))
