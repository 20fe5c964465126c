"""Tags that show ratings and vectors on the scales of the study's task."""

from collections.abc import Sequence
from typing import Any

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from analysis.scores import decode
from analysis.tasks import Column
from hits.models import Study
from hits.workflows.results.search import axes

register = template.Library()

SHADES = 8
NOT_SCORED = SafeString('<td title="Not scored">&ndash;</td>')
LEADING_ACTIONS = 3

Vector = Sequence[float | None]


def shares(study: Study, vector: Vector) -> list[float | None]:
    """Each value, from 0 at the bottom of its scale to 1 at the top."""
    times = study.raters_per_clip
    return [
        None if value is None else min(max(axis.share(value / times), 0), 1)
        for axis, value in zip(axes(study), vector, strict=True)
    ]


@register.filter
def vector_names(study: Study) -> list[str]:
    return [axis.name for axis in axes(study)]


@register.filter
def score_range(study: Study) -> str:
    """A heading for the study's answers."""
    scale, *others = {block.scale for block in study.task.blocks}
    return "Scores, {} to {}".format(*scale) if scale and not others else "Answers"


@register.filter
def vector_range(study: Study) -> str:
    """Such as "from 0 to 12"."""
    times, blocks = study.raters_per_clip, study.task.blocks
    scale, *others = {block.scale for block in blocks}
    if scale and not others:
        return f"from {scale[0] * times} to {scale[1] * times}"
    counts = f", where a choice counts how many of {times} raters made it"
    return "with each value drawn on its own scale" + counts * (None in [scale, *others])


@register.inclusion_tag("console/parts/bars.html")
def vector_bars(study: Study, vector: Vector) -> dict[str, Any]:
    rows = zip(vector_names(study), vector, shares(study, vector), strict=True)
    return {"rows": rows, "top": 1, "columns": True}


@register.simple_tag
def vector_cells(study: Study, vector: Vector) -> SafeString:
    """A row of a heat map. Values on a scale of few points keep a decimal."""
    cells = []
    for axis, value, share in zip(axes(study), vector, shares(study, vector), strict=True):
        decimals = int((axis.high - axis.low) * study.raters_per_clip < SHADES)
        cells.append([NOT_SCORED if value is None else _cell(f"{value:z.{decimals}f}", share)])
    return format_html_join("", "{}", cells)


@register.simple_tag
def answer_cells(study: Study, stored: str) -> SafeString:
    """One rating, as a row of a heat map."""
    steps = zip(study.task.columns, decode(stored), strict=True)
    return format_html_join("", "{}", ([_answer_cell(*each)] for each in steps))


def _answer_cell(column: Column, step: int | None) -> SafeString:
    if step is None:
        return NOT_SCORED
    share = step / (len(column.answers) - 1) if column.block.scale else None
    return _cell(str(column.answers[step]), share)


def _cell(text: str, share: float | None) -> SafeString:
    """Shades are classes, because the content security policy allows no style attribute."""
    shade = "" if share is None else f"heat-{round(SHADES * share)}"
    return format_html('<td class="{}">{}</td>', shade + " wide" * (len(text) > 2), text)


@register.simple_tag
def leading(study: Study, vector: Vector) -> str:
    """The few actions that stand out, with their values."""
    strengths = [
        (abs(axis.strength(value / study.raters_per_clip)), f"{axis.name} {value:z.0f}")
        for axis, value in zip(axes(study), vector, strict=True)
        if value is not None
    ]
    ranked = sorted(strengths, key=lambda pair: -pair[0])[:LEADING_ACTIONS]
    named = [text for strength, text in ranked if strength and 3 * strength >= ranked[0][0]]
    return ", ".join(named) or "no action"
