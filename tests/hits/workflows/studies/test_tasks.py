"""A study's task, as it is set and changed."""

import pytest
from django.core.management import CommandError

from analysis.tasks import PAPER
from hits.models import Rating, Study
from support.factories import ApiRater, command, make_link

pytestmark = pytest.mark.django_db


def test_a_task_file_sets_the_task_and_the_title():
    assert len(command("create_study", "s", "--task", "soundscape", "--json")["actions"]) == 8
    assert Study.objects.get().title == "How does this place sound?"
    command("change_study", "s", "--task", "paper")
    assert Study.objects.get().task == PAPER


def test_a_task_of_several_blocks_has_no_one_list_of_actions_to_change():
    command("create_study", "s", "--task", "causal-properties")
    with pytest.raises(CommandError, match="change the task as a whole"):
        command("change_study", "s", "--prompt", "Other")


def test_answers_are_saved_on_the_tasks_scales_and_then_only_its_words_can_change(owner, study):
    task = {"blocks": [{"name": "b", "prompt": "P?", "scale": [-50, 50], "items": ["calm"]}]}
    task["blocks"].append({"name": "what", "prompt": "Which?", "choices": ["rain", "fire"]})
    assert owner.api("patch", "", **owner.api("get", "").json() | {"task": task}).status_code == 200
    study.refresh_from_db()
    rater = ApiRater(make_link(study))
    rater.arrive()
    assert rater.rate(1, {"calm": 51, "what": "rain"}).status_code == 400
    assert rater.rate(1, {"calm": -7, "what": "fire"}).status_code == 204
    assert study.task.decode(Rating.objects.get(position=1).scores) == {"calm": -7, "what": "fire"}

    assert owner.api("patch", "", task=task | {"closing": "Thanks."}).status_code == 200
    task["blocks"][0]["scale"] = [0, 100]
    assert "task cannot change" in owner.api("patch", "", task=task).text
