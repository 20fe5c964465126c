"""The task's editor, by its forms."""

import io

import pytest
from msgspec.structs import replace

from analysis.tasks import PAPER
from analysis.tasks.files import PRESETS, read_task, write_task
from hits.models import Study
from hits.workflows.studies import setup
from hits.workflows.studies.access import Actor
from support.factories import ApiRater, make_link

CAUSAL = read_task("causal-properties").task


def shown(page):
    """What a browser would send from the page."""
    editor = page.context["editor"]
    forms = [editor.words]
    if not page.context["locked"]:
        forms.append(editor.repeats)
        for formset in editor.lists.values():
            forms += [formset.management_form, *formset]
    values = {field.html_name: field.value() for form in forms for field in form}
    sent = {name: value for name, value in values.items() if value is not None}
    return sent | {"seen": page.context["seen"]}


def now():
    return Study.objects.get().task


def toml(text):
    file = io.BytesIO(text.encode())
    file.name = "mine.toml"
    return file


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_loaded_then_saved_and_comes_back_as_the_same_file(owner, name):
    page = owner.post("task/", **shown(owner.get("task/")), start=name)
    assert now() == PAPER
    assert "has been saved" in owner.post("task/", **shown(page)).text
    task, beside = read_task(io.BytesIO(owner.get("task/", download="").content))
    assert (task, beside["title"]) == (read_task(name).task, read_task(name).beside["title"])
    assert "which actions" not in beside["consent"]
    assert "changes nothing" in owner.post("task/", **shown(owner.get("task/"))).text
    assert ("prompt" in owner.get("rules/").context["form"].fields) == (len(task.blocks) == 1)


def test_a_file_is_loaded_or_told_its_wrong_key(owner):
    sent = shown(owner.get("task/")) | {"start": "file"}
    page = owner.post("task/", **sent, file=toml(write_task(CAUSAL).replace("scale", "scal", 1)))
    assert "mine.toml: blocks[0]: Object contains unknown field `scal`" in page.text
    task = replace(CAUSAL, texts={"next": "Weiter"}, eligibility=(), language="de")
    owner.post("task/", **shown(owner.post("task/", **sent, file=toml(write_task(task)))))
    assert now() == task


MISTAKES = [
    ("blocks-0-high", "0", "Block 1, From: The first number must be lower than the second."),
    ("blocks-0-high", "", "Block 1, To: Give a whole number."),
    ("blocks-1-items", "wood\nTapping", "Block 2, Items: Line 2: the name 'Tapping' is taken"),
    ("blocks-1-items", "x" * 41, "Block 2, Items: Line 1: it may be at most 40 characters"),
    ("blocks-4-choices", "only", "Block 5, Choices: There must be at least two."),
    ("questions-1-choices", "", "Question 2, Choices: "),
    ("repeats", "51", "Repeated clips: It may be at most 50."),
    ("language", "German", "Language: It must be a language's code"),
    ("texts.step", "{nummer}", "Step {number} of {steps}: {nummer} is not a placeholder"),
    ("texts.next", "x" * 1001, "Next: "),
    ("closing", "a\x07", "closing: "),
]


def test_a_mistake_is_put_on_its_field_in_the_preview_and_on_saving(study, owner):
    setup.change_study(Actor(study), task=CAUSAL)
    sent = shown(owner.get("task/"))
    for field, typed, problem in MISTAKES:
        reply = owner.post("task/preview/", **sent | {field: typed})
        assert reply.json()["problems"][0].startswith(problem)
    page = owner.post("task/", **sent | {"blocks-4-choices": "only", "closing": "Kept"})
    assert 'href="#id_blocks-4-choices"' in page.text
    assert (shown(page)["closing"], now()) == ("Kept", CAUSAL)


def test_blocks_are_moved_and_removed_without_losing_what_was_typed(study, owner):
    setup.change_study(Actor(study), task=CAUSAL)
    sent = shown(owner.get("task/")) | {"blocks-1-prompt": "Made of?", "closing": "Bye"}
    for order in ("up blocks 1", "remove blocks 2", "down questions 0"):
        sent = shown(owner.post("task/", **sent, rearrange=order))
    owner.post("task/", **sent)
    assert [block.name for block in now().blocks] == ["materials", "actions", "feeling", "identity"]
    assert (now().blocks[0].prompt, now().closing) == ("Made of?", "Bye")
    assert now().questions == CAUSAL.questions[::-1]


def test_a_colleagues_change_is_kept_unless_the_same_part_is_saved_twice(study, owner):
    mine = shown(owner.get("task/")) | {"closing": "Mine", "language": "de"}
    setup.change_study(Actor(study), task=replace(PAPER, closing="Theirs", repeats=1), title="New")
    page = owner.post("task/", **mine)
    assert "They changed the closing" in page.text
    assert (now().closing, now().language) == ("Theirs", "en")
    owner.post("task/", **shown(page))
    assert now() == replace(PAPER, closing="Mine", language="de", repeats=1)
    assert Study.objects.get().title == "New"


def test_after_a_rating_only_the_words_can_change(study, owner):
    old = shown(owner.get("task/"))
    ApiRater(make_link(study)).work()
    assert "task cannot change" in owner.post("task/", **old | {"blocks-0-high": 5}).text
    locked = shown(owner.get("task/"))
    assert "It has other blocks" in owner.post("task/", **locked, start="soundscape").text
    owner.post("task/", **locked | {"texts.next": "Weiter"})
    assert now() == replace(PAPER, texts={"next": "Weiter"})


def test_a_new_study_starts_from_a_preset(owner):
    given = {"name": "new", "start": "soundscape", "raters_per_clip": 3, "clips_per_assignment": 5}
    owner.post("/new-study/", **given)
    study = Study.objects.get(name="new")
    assert (study.task, {"title": study.title}) == read_task("soundscape")
