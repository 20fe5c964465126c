"""Copying and changing a study whose task is no list of actions."""

import pytest

from hits.models import Study
from support.factories import make_study
from tests.hits.researchers import Researcher


@pytest.mark.django_db
@pytest.mark.parametrize(
    "block", [{"choices": ["park", "street"]}, {"scale": [0, 100], "items": ["loud"]}]
)
def test_it_is_copied_whole_and_can_be_sent_back_as_it_was_read(block):
    study = make_study(0, task={"blocks": [{"name": "heard", "prompt": "What was it?", **block}]})
    owner = Researcher("owner", study)
    assert 'name="actions"' not in owner.get("manage/").text
    owner.post("copy/", name="again")
    assert Study.objects.get(name="again").task == study.task

    changed = owner.api("patch", "", **owner.api("get", "").json() | {"title": "Listen"})
    assert changed.json()["title"] == "Listen"
