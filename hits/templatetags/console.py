"""The filters and tags that the console's pages share."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django import template
from django.contrib.humanize.templatetags.humanize import intcomma, naturaltime
from django.template.defaultfilters import pluralize
from django.utils.html import format_html
from django.utils.safestring import SafeString

from hits.models import Job, Rater
from hits.workflows.jobs.registry import KINDS
from hits.workflows.recruiting import money
from hits.workflows.results.experiments import FEATURE_SETS

register = template.Library()
register.filter("money", money.show)


@register.filter
def counted(value: int, noun: str) -> str:
    """A number with its noun, such as "1 clip" or "2,000 clips"."""
    return f"{intcomma(value)} {noun}{pluralize(value)}"


@register.filter
def percent(share: float, digits: int = 0) -> str:
    """A share as a percentage. It is never rounded up to 100%, which would look finished."""
    return f"{share if share >= 1 else min(share, 1 - 0.1 ** (2 + digits)):.{digits}%}"


@register.filter
def points(difference: float) -> str:
    """A difference between two shares, in percentage points."""
    return f"{100 * difference:+z.1f}"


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
    return {"rows": [(name, n, n) for name, n in counts.items()], "top": sum(counts.values())}


@register.inclusion_tag("console/parts/rater_link.html", takes_context=True)
def rater_link(context: Any, rater: Rater) -> dict[str, Any]:
    return {"study": context["study"], "rater": rater}


@register.filter
def kind_label(job: Job) -> str:
    return KINDS[job.kind].label


@register.filter
def unpinned(encoders: str) -> str:
    """Encoders' names, without their revisions."""
    return " + ".join(name.rsplit("@", 1)[0] for name in encoders.split("+"))


@register.filter
def feature_set(name: str) -> str:
    return FEATURE_SETS[name]
