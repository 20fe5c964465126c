"""Task files, and the answers that a task accepts."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.frames import score_matrix
from analysis.tasks import PAPER
from analysis.tasks.files import PRESETS, read_task, write_task

GRID = '[[blocks]]\nname = "b"\nprompt = "P?"\n'
FINE = GRID + 'scale = [1, 5]\nitems = ["wood"]\n'


def read(text):
    return read_task(io.BytesIO(text.encode()))


def test_the_causal_properties_preset_has_its_columns_and_questions():
    task, beside = read_task("causal-properties")
    assert beside == {"title": "What made this sound?"}
    assert task.names[-3:] == ["living", "pleasantness", "identity"]
    assert (len(task.names), task.repeats, task.questions[0].range) == (17, 2, (18, 120))
    assert task.columns[-2].answers == range(-5, 6)


@pytest.mark.parametrize("name", ["paper", *PRESETS])
def test_a_written_task_reads_back_the_same(name):
    task, beside = read_task(name)
    assert read("\ufeff" + write_task(task, **beside).replace("\n", "\r\n")) == (task, beside)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("blocks = [", "Invalid value"),
        ("title = 3\n" + FINE, "title: it must be text"),
        ("repeat = 2\n" + FINE, "unknown field `repeat`"),
        (FINE + "shufle = true", r"blocks\[0\]: .*unknown field `shufle`"),
        (GRID + 'scale = [1, 5.5]\nitems = ["a"]', r"blocks\[0\].scale\[1\]: Expected `int`"),
        (GRID + 'scale = [5, 1]\nitems = ["a"]', r"blocks\[0\].scale: the first number"),
        (GRID + 'scale = [0, 5000]\nitems = ["a"]', "at most 1,000 apart"),
        (GRID + "scale = [1, 5]", r"blocks\[0\].items: a scale needs"),
        (GRID, "either a scale or choices"),
        (FINE + 'choices = ["a", "b"]', "and not both"),
        (FINE + 'labels = ["only"]', r"blocks\[0\].labels"),
        (GRID + 'choices = ["a", "A"]', "two of them are the same"),
        (FINE + FINE.replace('"b"', '"c"'), r"blocks\[1\].items\[0\]: .*taken by blocks\[0\]"),
        (FINE.replace("wood", "Filename"), "taken by a column of the exports"),
        (FINE + '[[questions]]\nname = "q"\nprompt = "Q?"', r"questions\[0\]: .*a range or"),
        ('language = "<b>"\n' + FINE, "language: "),
    ],
)
def test_a_wrong_file_is_told_the_key_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.data(), st.sampled_from(["paper", *PRESETS]))
def test_any_answers_are_stored_and_read_back_alike_singly_and_in_bulk(data, name):
    task = read_task(name).task
    answers = {c.name: data.draw(st.sampled_from(c.answers)) for c in task.columns}
    stored = task.encode(answers)
    assert task.decode(stored) == answers
    steps = [column.step(answers[column.name]) for column in task.columns]
    assert score_matrix([stored], len(steps)).tolist() == [steps]


def test_the_papers_ratings_are_still_a_digit_for_each_action():
    assert PAPER.encode(dict.fromkeys(PAPER.names, 0) | {"blowing": 4}) == "4" + "0" * 19


@pytest.mark.parametrize("wrong", [5, -1, True, 2.0, "2", None])
def test_only_a_whole_score_on_the_scale_is_an_answer(wrong):
    with pytest.raises(InputError, match="blowing needs a whole score from 0 to 4"):
        PAPER.encode(dict.fromkeys(PAPER.names, 0) | {"blowing": wrong})
