"""A task: blocks that are answered for each clip, and questions that are answered once.

The types state each limit that one value has on its own. `checking` has the rest.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from analysis import protocol, scores
from analysis.errors import InputError
from analysis.tasks.texts import PAPER_TEXTS, TEXTS, Text, fill

MAX_COLUMNS = 100
MAX_STEPS = 1000
MOST_BUTTONS = 11

Name = Annotated[str, Meta(min_length=1, max_length=40)]
Label = Annotated[str, Meta(min_length=1, max_length=100)]
Sentence = Annotated[str, Meta(min_length=1, max_length=300)]
Paragraphs = Annotated[str, Meta(max_length=20_000)]
Whole = Annotated[int, Meta(ge=-1_000_000, le=1_000_000)]
Choices = Annotated[tuple[Label, ...], Meta(max_length=200)]

Answer = int | str
"""A point on a scale, or one of a block's choices."""


class Part(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Item(Part, frozen=True):
    name: Name
    meaning: Annotated[str, Meta(max_length=200)] = ""


class Block(Part, frozen=True):
    """Items that are each scored on one `scale`, or else one choice among `choices`."""

    name: Name
    prompt: Sentence
    scale: tuple[Whole, Whole] | None = None
    labels: Annotated[tuple[Label, ...], Meta(max_length=21)] = ()  # spread evenly over the scale
    items: Annotated[tuple[Item, ...], Meta(max_length=50)] = ()
    choices: Choices = ()
    shuffle: bool = False  # each rater gets the items or choices in an order of their own

    @property
    def is_slider(self) -> bool:
        return self.scale is not None and self.scale[1] - self.scale[0] >= MOST_BUTTONS


class Question(Part, frozen=True):
    """A whole number within `range`, or else one of `choices`."""

    name: Name
    prompt: Sentence
    range: tuple[Whole, Whole] | None = None
    choices: Choices = ()

    def check(self, answer: object) -> Answer:
        if self.range:
            low, high = self.range
            if type(answer) is int and low <= answer <= high:
                return answer
            raise InputError(f"{self.name} needs a whole number from {low} to {high}.")
        if isinstance(answer, str) and answer in self.choices:
            return answer
        raise InputError(f"{self.name} needs one of its choices.")


class Column(NamedTuple):
    """One answer about a clip: an item's, or a block of choices'."""

    name: str
    block: Block
    answers: Sequence[Answer]  # an answer is stored as its index here, which we call its step
    meaning: str = ""

    def step(self, answer: object) -> int:
        if type(answer) in (int, str) and answer in self.answers:
            return self.answers.index(answer)
        if self.block.scale:
            low, high = self.block.scale
            raise InputError(f"{self.name} needs a whole score from {low} to {high}.")
        raise InputError(f"{self.name} needs one of its choices.")


class Task(Part, frozen=True, dict=True):
    blocks: Annotated[tuple[Block, ...], Meta(min_length=1, max_length=20)]
    instructions: Paragraphs = ""
    # Statements that a rater must confirm. None asks the paper's four questions instead.
    eligibility: Annotated[tuple[Sentence, ...], Meta(max_length=20)] | None = None
    questions: Annotated[tuple[Question, ...], Meta(max_length=30)] = ()
    repeats: Annotated[int, Meta(ge=0, le=50)] = 0  # clips that each rater hears a second time
    closing: Paragraphs = ""
    language: Annotated[str, Meta(pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,4}\Z")] = "en"
    direction: Literal["ltr", "rtl"] = "ltr"
    # Replacements for the page's own sentences, by their keys.
    texts: Mapping[Name, str] = {}

    @cached_property
    def columns(self) -> list[Column]:
        """In the order in which a rating stores them."""
        found = []
        for block in self.blocks:
            if block.scale:
                points = range(block.scale[0], block.scale[1] + 1)
                found += [Column(item.name, block, points, item.meaning) for item in block.items]
            else:
                found.append(Column(block.name, block, block.choices))
        return found

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def is_one_grid(self) -> bool:
        return len(self.blocks) == 1 and len(self.blocks[0].items) > 1

    @property
    def has_papers_scale(self) -> bool:
        """Whether it is one grid from very unlikely to very likely, whatever its items are."""
        scales = [(block.scale, block.labels) for block in self.blocks]
        return scales == [(block.scale, block.labels) for block in PAPER.blocks]

    @property
    def suits_rest_zero(self) -> bool:
        """Whether 0 is the lowest button of every scale, and there are several to fill in."""
        grids = [(block, block.scale[0]) for block in self.blocks if block.scale]
        items = sum(len(block.items) for block, _ in grids)
        return items > 1 and all(low == 0 and not block.is_slider for block, low in grids)

    @property
    def own_texts(self) -> dict[str, str]:
        """The sentences that `texts` would replace."""
        return TEXTS | (PAPER_TEXTS if self.has_papers_scale else {})

    @cached_property
    def wording(self) -> dict[str, str]:
        return self.own_texts | dict(self.texts)

    def say(self, sentence: str) -> str:
        """One of the catalogue's sentences in this task's words. Any other stays as it is."""
        if not isinstance(sentence, Text):
            return sentence
        values = {n: self.say(v) if isinstance(v, str) else v for n, v in sentence.values.items()}
        return fill(self.wording[sentence.key], values)

    def check_answers(self, answers: Mapping[str, object]) -> dict[str, Answer]:
        """A rater's answers to all the questions."""
        if unknown := answers.keys() - {question.name for question in self.questions}:
            raise InputError(f"This study has no question called {min(unknown)[:60]!r}.")
        return {each.name: each.check(answers.get(each.name)) for each in self.questions}

    def encode(self, answers: Mapping[str, object]) -> str:
        """A whole rating, as it is stored."""
        if unknown := answers.keys() - self.names:
            raise InputError(f"This study has no action called {min(unknown)[:60]!r}.")
        return scores.encode(column.step(answers.get(column.name)) for column in self.columns)

    def decode(self, stored: str) -> dict[str, Answer | None]:
        """None stands for what was not asked when the rating was made."""
        steps = zip(self.columns, scores.decode(stored), strict=True)
        return {c.name: None if step is None else c.answers[step] for c, step in steps}

    def as_data(self) -> dict[str, Any]:
        """Plain lists and dictionaries, for JSON."""
        return msgspec.json.decode(msgspec.json.encode(self))


@lru_cache(maxsize=64)
def load_task(json: str | bytes) -> Task:
    """A task that was checked and stored earlier. Every saved rating asks for its study's."""
    return msgspec.json.decode(json, type=Task)


PAPER = Task(
    blocks=(
        Block(
            name="actions",
            prompt=protocol.PROMPT,
            scale=(0, protocol.MAX_SCORE),
            labels=("Very unlikely", "Very likely"),
            items=tuple(Item(name=name, meaning=meaning) for name, meaning in protocol.ACTIONS),
        ),
    )
)
