"""What templates ask about a launch."""

from django import template

from hits.platforms import PLATFORMS
from hits.workflows.recruiting import holds, standing

register = template.Library()
register.filter(standing.state_label)
register.filter(holds.proposal)


@register.filter
def platform_name(key: str) -> str:
    return PLATFORMS[key].name
