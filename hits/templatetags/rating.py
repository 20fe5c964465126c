"""The sentences of the rater's page."""

from django import template
from django.template import Context

from analysis.tasks.texts import fill

register = template.Library()


@register.simple_tag(takes_context=True)
def say(context: Context, key: str, /, **values: object) -> str:
    return fill(context["texts"][key], values)
