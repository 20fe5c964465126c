"""The catalogue of sentences that raters read."""

import re

import pytest

from analysis.errors import InputError
from analysis.tasks import PAPER
from analysis.tasks.checking import check_task
from analysis.tasks.texts import PAPER_TEXTS, SECTIONS, TEXTS, text_problems
from support.needs import ROOT


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"nxet": "Weiter"}, r"texts.nxet: no sentence has this key \(the nearest is next\)"),
        ({"step": "{n}"}, r"texts.step: \{n\} is not a placeholder here, which has \{number\}, "),
        ({"next": "{next.__class__}"}, "is not a placeholder here, which has none"),
        ({"attention_heading": "Choose it"}, r"it must hold \{wanted\}"),
        ({"exit_with_code": "Bye"}, r"it must hold \{code\}"),
        ({"next": " "}, "texts.next: it must be from 1 to"),
        ({"rejected_empty": "Nein."}, "texts.rejected_empty: it must be from 100 to"),
    ],
)
def test_a_wrong_replacement_is_named(texts, message):
    with pytest.raises(InputError, match=message):
        check_task(PAPER.as_data() | {"texts": texts})


def test_no_key_stands_twice_and_the_catalogue_passes_its_own_check():
    assert sum(map(len, SECTIONS.values())) == len(TEXTS)
    assert [*text_problems(TEXTS), *text_problems(PAPER_TEXTS)] == []


def test_scripts_say_only_what_the_page_is_sent():
    scripts = "".join(path.read_text("utf-8") for path in ROOT.glob("static/rating/*.js"))
    said = set(re.findall(r'(?:say\(|sayCount\(|heading: |again: |advice: )"(\w+)"', scripts))
    assert len(said) > 30
    assert said <= {*SECTIONS["progress"], *SECTIONS["endings"]}
