"""The filters and tags that the console's pages share."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from django import template
from django.contrib.humanize.templatetags.humanize import intcomma, naturaltime
from django.template.defaultfilters import pluralize
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from analysis.protocol import MAX_SCORE
from analysis.scores import decode
from hits.models import Job, Rater, Study
from hits.workflows.jobs.registry import KINDS
from hits.workflows.recruiting import money
from hits.workflows.results.experiments import FEATURE_SETS

register = template.Library()
register.filter("money", money.show)

SHADES = 8
NOT_SCORED = SafeString('<td title="Not scored">&ndash;</td>')
LEADING_ACTIONS = 3


@register.filter
def counted(value: int, noun: str) -> str:
    """A number with its noun, such as "1 clip" or "2,000 clips"."""
    return f"{intcomma(value)} {noun}{pluralize(value)}"


@register.filter
def percent(share: float, digits: int = 0) -> str:
    """A share as a percentage. It is never rounded up to 100%, which would look finished."""
    return f"{share if share >= 1 else min(share, 1 - 0.1 ** (2 + digits)):.{digits}%}"


@register.filter
def ago(moment: datetime) -> SafeString:
    """How long ago it was, with the exact time as a tooltip."""
    text = naturaltime(moment)
    exact = f"{moment:%Y-%m-%d %H:%M} UTC"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, text)


@register.inclusion_tag("console/parts/nav_link.html", takes_context=True)
def nav_link(context: Any, name: str, label: str, *pages: str) -> dict[str, Any]:
    """A link in the study's menu. It is marked as current on its own page and on `pages`."""
    here = context.get("section") or context["request"].resolver_match.url_name
    return {"name": name, "label": label, "study": context["study"], "here": here in (name, *pages)}


@register.inclusion_tag("console/parts/bars.html")
def bars(counts: Mapping[str, float]) -> dict[str, Any]:
    return {"rows": counts.items(), "top": sum(counts.values())}


@register.inclusion_tag("console/parts/bars.html")
def vector_bars(study: Study, vector: Sequence[float | None]) -> dict[str, Any]:
    rows = zip(study.action_names, vector, strict=True)
    return {"rows": rows, "top": top_score(study), "columns": True}


@register.filter
def top_score(study: Study) -> int:
    """The highest value that the study's action vectors can hold."""
    return MAX_SCORE * study.raters_per_clip


@register.simple_tag
def cells(values: Sequence[Any], top: float = MAX_SCORE) -> SafeString:
    """A row of a heat map, from a vector or from a rating's string of digits.

    Shades are classes, because the content security policy allows no style attribute.
    """
    return format_html_join(
        "",
        "{}",
        (
            [NOT_SCORED if value is None else _cell(value, top)]
            for value in (decode(values) if isinstance(values, str) else values)
        ),
    )


def _cell(value: float, top: float) -> SafeString:
    shade = round(SHADES * min(value / top, 1))
    return format_html('<td class="heat-{}">{}</td>', shade, round(value))


@register.simple_tag
def leading(study: Study, vector: Sequence[float | None]) -> str:
    """The few actions that stand out, with their values."""
    values = [value or 0 for value in vector]
    ranked = sorted(zip(study.action_names, values, strict=True), key=lambda pair: -pair[1])
    floor = max(ranked[0][1] / 3, 0.01)
    named = [f"{name} {value:.0f}" for name, value in ranked[:LEADING_ACTIONS] if value >= floor]
    return ", ".join(named) or "no action"


@register.inclusion_tag("console/parts/rater_link.html", takes_context=True)
def rater_link(context: Any, rater: Rater) -> dict[str, Any]:
    return {"study": context["study"], "rater": rater}


@register.filter
def kind_label(job: Job) -> str:
    return KINDS[job.kind].label


@register.filter
def feature_set(name: str) -> str:
    return FEATURE_SETS[name]
