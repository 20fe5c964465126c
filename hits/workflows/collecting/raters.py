"""What is kept once for each rater: their group, their order of items, and their answers."""

import random
from collections.abc import Mapping

from analysis.errors import InputError
from analysis.tasks import Task
from hits.models import Assignment, Launch, Rater
from hits.workflows.collecting import leases


def enrol(launch: Launch, rater: Rater) -> None:
    """Call this before dealing to them. The study is locked."""
    order = shuffled(launch.study.task, rater.order or {}) or None
    joins = launch.group and not rater.group and not rater.assignments.exists()
    if joins or order != rater.order:
        rater.group, rater.order = launch.group if joins else rater.group, order
        rater.save(update_fields=["group", "order"])


def shuffled(task: Task, earlier: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Each shuffled block's order. An earlier one stands, unless the block has changed since."""
    order = {}
    for block in task.blocks:
        if block.shuffle:
            names = [item.name for item in block.items] or list(block.choices)
            kept = earlier.get(block.name, [])
            is_current = sorted(kept) == sorted(names)
            order[block.name] = kept if is_current else random.sample(names, len(names))
    return order


def questions_due(task: Task, rater: Rater) -> bool:
    """Until the first rating the questions can change, and they are then asked again."""
    try:
        return bool(task.questions) and not task.check_answers(rater.answers or {})
    except InputError:
        return True


def answer_questions(assignment: Assignment, answers: Mapping[str, object]) -> None:
    """Keep the first answers."""
    study, rater = assignment.launch.study, assignment.rater
    checked = study.task.check_answers(answers)
    leases.renew(assignment)
    with study.locked():
        rater.refresh_from_db(fields=["answers"])
        if questions_due(study.task, rater):
            rater.answers = checked
            rater.save(update_fields=["answers"])
