"""Task and rules, opened by two people at once, and its list of actions."""

import pytest

from analysis.errors import InputError
from analysis.protocol import ACTION_NAMES, ACTIONS
from hits.models import Study
from hits.workflows.studies import setup
from hits.workflows.studies.access import Actor
from support.factories import ApiRater, make_link


def opened(researcher):
    """What a browser would send from the page as it is now."""
    page = researcher.get("rules/")
    fields = [field for field in page.context["form"] if not field.field.disabled]
    return {field.name: field.value() for field in fields} | {"seen": page.context["seen"]}


def now(field):
    return getattr(Study.objects.get(), field)


def test_an_old_page_saves_only_what_was_edited_on_it(study, owner):
    old = opened(owner)
    theirs = {"consent": "New consent", "actions": ["a", "b"], "allow_rest_zero": False}
    setup.change_study(Actor(study), **theirs)
    assert "have been saved" in owner.post("rules/", **old | {"raters_per_clip": 5}).text
    assert (now("consent"), now("action_names")) == ("New consent", ["a", "b"])
    assert (now("allow_rest_zero"), now("raters_per_clip")) == (False, 5)


def test_two_edits_of_one_thing_are_both_shown_and_the_second_must_insist(study, owner):
    mine = opened(owner) | {"consent": "Mine", "raters_per_clip": 5}
    setup.change_study(Actor(study), consent="Colleague's")
    page = owner.post("rules/", **mine)
    assert page.context["form"].errors["consent"] == ["Theirs is: Colleague's"]
    assert "have been saved" not in page.text
    assert (now("consent"), now("raters_per_clip")) == ("Colleague's", 3)
    owner.post("rules/", **mine | {"seen": page.context["seen"]})
    assert (now("consent"), now("raters_per_clip")) == ("Mine", 5)


def test_an_edit_that_has_locked_meanwhile_is_refused_and_kept_in_view(study, owner):
    old = opened(owner)
    ApiRater(make_link(study)).work()
    page = owner.post("rules/", **old | {"prompt": "My new prompt", "title": "Mine"})
    assert "Nothing was saved. The prompt cannot change" in page.text
    assert "My new prompt" in page.text
    assert now("title") != "Mine"
    owner.post("rules/", **old | {"title": "Mine"})
    assert now("title") == "Mine"


def test_the_preview_shows_unsaved_edits_and_a_way_back(study, owner):
    page = owner.post("rules/", **opened(owner) | {"actions": "hum\nbuzz", "preview": ""})
    assert page.context["config"]["actions"] == ["hum", "buzz"]
    assert 'href="/studies/study/rules/"' in page.text
    assert now("action_names") == list(ACTION_NAMES)


def test_an_opened_assignment_locks_nothing_and_is_dealt_again(study):
    rater = ApiRater(make_link(study))
    rater.arrive()
    setup.change_study(Actor(study), actions=["a", "b"])
    assert rater.rate(1).status_code == 404
    assert set(study.clips.values_list("open_slots", flat=True)) == {3}
    assert rater.work({"a": 1, "b": 0})
    assert set(study.clips.values_list("accepted", flat=True)) == {1}


def test_the_prompt_waits_for_a_paid_rater_who_is_at_work(prolific):
    prolific.launch()
    rater = prolific.take()
    rater.arrive()
    with pytest.raises(InputError, match="paid raters are at work"):
        setup.change_study(Actor(prolific.study), prompt="Other")
    assert rater.rate(1).status_code == 204


def test_a_name_alone_keeps_its_meaning_and_a_dash_drops_it(owner):
    listed = "\n".join(["blowing: -", *ACTION_NAMES[1:], "humming: a drone", "buzzing"])
    owner.post("rules/", **opened(owner) | {"actions": listed})
    wanted = ["", *(action.meaning for action in ACTIONS[1:]), "a drone", ""]
    assert [action["meaning"] for action in now("actions")] == wanted


@pytest.mark.parametrize(
    "table", ['name,meaning\r\nhum,"low, steady"\r\nbuzz,', "Name\tMeaning\nhum\tlow, steady\nbuzz"]
)
def test_a_pasted_table_is_read_as_its_file_would_be(owner, table):
    owner.post("rules/", **opened(owner) | {"actions": table})
    assert now("actions") == [
        {"name": "hum", "meaning": "low, steady"},
        {"name": "buzz", "meaning": ""},
    ]


def test_a_patch_renames_but_never_ignores_a_key(owner):
    assert "no such field" in owner.api("patch", "", raters=5).text
    assert (
        owner.api("patch", "", **owner.api("get", "").json() | {"name": "new"}).status_code == 200
    )
    assert now("name") == "new"
