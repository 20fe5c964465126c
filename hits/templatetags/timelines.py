"""Drawing a sound's predicted actions over time."""

from collections.abc import Mapping
from typing import Any

from django import template

register = template.Library()

SHOWN_FROM = 0.3  # of the scale; fainter actions would crowd a long recording with lanes
MIN_LANES = 3
TICK_SECONDS = (1, 2, 5, 10, 20, 30, 60, 120)
MAX_TICKS = 6


@register.inclusion_tag("console/parts/timeline.html")
def timeline(heard: Mapping[str, Any]) -> dict[str, Any]:
    """A lane for each action that is heard at some time, in the order of their peaks."""
    steps, top = heard["steps"], heard["top"]
    seconds, lanes = max(steps[-1]["end"], 0.001), []
    peaks = sorted(map(max, zip(*(step["vector"] for step in steps), strict=True)))
    least = min(SHOWN_FROM * top, peaks[-MIN_LANES])
    for at, action in enumerate(heard["actions"]):
        shares = [step["vector"][at] / top for step in steps]
        if max(step["vector"][at] for step in steps) >= least > 0:
            path = "".join(
                f"M{step['start']} 1v-{share:.2f}H{step['end']}V1"
                for step, share in zip(steps, shares, strict=True)
            )
            lanes.append({"action": action, "path": path, "peak": shares.index(max(shares))})
    gap = next((gap for gap in TICK_SECONDS if seconds / gap <= MAX_TICKS), TICK_SECONDS[-1])
    return {
        "lanes": sorted(lanes, key=lambda lane: lane["peak"]),
        "steps": steps,
        "seconds": str(seconds),
        "ticks": [
            (f"{100 * at / seconds:.2f}%", clock(at))
            for at in range(0, int(0.93 * seconds) + 1, gap)
        ],
    }


@register.filter
def clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"
