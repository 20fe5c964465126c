"""Simulated answers to any task, as steps. None of them is a real person's."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from analysis.protocol import MAX_SCORE
from analysis.simulation.scoring import Style, honest_scores, invented_truth
from analysis.tasks import Column, Question
from analysis.tasks.scales import by_block, five_levels, on_paper_scale
from analysis.tasks.task import Answer

NOISE = 0.17  # a rater's standard deviation, as a share of the scale
RIGHT_CHOICE = 0.75
SLIPS = 0.15  # the share of scores above the lowest that a rater gives a little higher or lower


def invented_answers(columns: Sequence[Column], key: bytes, rng: Generator) -> np.ndarray:
    """An honest rating of a clip, whose true answers are always the same for the same bytes."""
    parts = []
    for number, block in enumerate(by_block(columns).values()):
        own_key, last = key + bytes(number), len(block[0].answers) - 1
        if on_paper_scale(block):
            parts.append(honest_scores(invented_truth(own_key, len(block)), rng))
            continue
        truth = np.random.default_rng(list(hashlib.sha256(own_key).digest())).random(len(block))
        if block[0].block.scale:
            heard = truth + rng.normal(0, NOISE, len(block))
        else:
            heard = truth if rng.random() < RIGHT_CHOICE else rng.random(1)
        parts.append((heard * (last + 1)).astype(int).clip(0, last))
    return np.concatenate(parts)


def with_slips(columns: Sequence[Column], steps: np.ndarray, rng: Generator) -> np.ndarray:
    """Someone else's rating, as a rater who hears the same might give it."""
    lasts = np.array([len(column.answers) - 1 for column in columns])
    sizes = np.maximum(lasts // 10, 1) * [bool(column.block.scale) for column in columns]
    slips = rng.choice([-1, 0, 1], len(steps), p=[SLIPS / 2, 1 - SLIPS, SLIPS / 2])
    return (steps + slips * sizes * (steps > 0)).clip(0, lasts)


def in_style(
    columns: Sequence[Column], steps: np.ndarray, style: Style, rng: Generator
) -> np.ndarray:
    """(clips, columns) steps in a style, which works on scores from 0 to 4."""
    levels = [np.array(five_levels(c))[own] for c, own in zip(columns, steps.T, strict=True)]
    lasts = np.array([len(column.answers) - 1 for column in columns])
    return np.rint(style(np.column_stack(levels), rng) * lasts / MAX_SCORE).astype(int)


def about_themselves(questions: Sequence[Question], rng: Generator) -> dict[str, Answer]:
    def answer(question: Question) -> Answer:
        if question.range:
            return int(rng.integers(*question.range, endpoint=True))
        return question.choices[rng.integers(len(question.choices))]

    return {question.name: answer(question) for question in questions}
