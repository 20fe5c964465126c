"""The templates' source, and the filters that write figures in them."""

from datetime import timedelta

import pytest
from django.template import Context, Template
from django.utils import timezone

from support.needs import ROOT

WIDTH = 100


def render(source, value):
    return Template("{% load console humanize %}" + source).render(Context({"value": value}))


def test_templates_wrap_at_100_columns():
    paths = {*ROOT.glob("templates/**/*.html"), *ROOT.glob("analysis/**/*.html")}
    too_long = [
        f"{path.relative_to(ROOT)}:{number}"
        for path in sorted(paths)
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1)
        if len(line) > WIDTH
    ]
    assert paths
    assert too_long == []


@pytest.mark.parametrize(
    ("expression", "value", "shown"),
    [
        ("value|intcomma", 1_234_567, "1,234,567"),
        ("value|floatformat:'0g'", 1234.6, "1,235"),
        ("value|counted:'clip'", 1, "1 clip"),
        ("value|counted:'clip'", 2000, "2,000 clips"),
        ("value|percent", 0.9999, "99%"),
    ],
)
def test_figures_are_easy_to_read(expression, value, shown):
    assert render("{{ " + expression + " }}", value) == shown


def test_a_time_is_shown_roughly_with_the_exact_one_as_its_tooltip():
    moment = timezone.now() - timedelta(hours=3, minutes=30)
    shown = render("{{ value|ago }}", moment)
    assert shown.endswith(f'title="{moment:%Y-%m-%d %H:%M} UTC">3\xa0hours ago</time>')
