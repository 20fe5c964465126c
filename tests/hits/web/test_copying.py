"""Copying a study in the console."""

import pytest

from hits.models import Study
from support.factories import make_study
from tests.hits.researchers import Researcher


@pytest.mark.django_db
@pytest.mark.parametrize(
    "block", [{"choices": ["park", "street"]}, {"scale": [0, 100], "items": ["loud"]}]
)
def test_a_task_that_is_no_list_of_actions_is_copied_whole(block):
    study = make_study(0, task={"blocks": [{"name": "heard", "prompt": "What was it?", **block}]})
    owner = Researcher("owner", study)
    assert 'name="actions"' not in owner.get("manage/").text
    owner.post("copy/", name="again")
    assert Study.objects.get(name="again").task == study.task
