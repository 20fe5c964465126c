"""A stored agreement report, as the named figures that people are shown."""

from typing import Any, NamedTuple

Report = dict[str, Any]

# Whichever of these leads a block is given for each of the comparisons.
LEADING = {"fleiss_kappa": "Fleiss' kappa", "ordinal_alpha": "Ordinal alpha", "icc": "ICC(1,1)"}
COMPARISONS = {
    "crowd": "crowd",
    "lab_vs_crowd": "lab against crowd",
    "pooled": "pooled",
    "lab": "within the lab",
}
FURTHER = {
    "Kappa, scores cut at 3": ("kappa_cut_at_3",),
    "Fleiss' kappa, crowd": ("fleiss_kappa", "crowd"),
    "Krippendorff's alpha, nominal": ("krippendorff_alpha", "nominal"),
    "Krippendorff's alpha, ordinal": ("krippendorff_alpha", "ordinal"),
    "Krippendorff's alpha, interval": ("krippendorff_alpha", "interval"),
    "Raw agreement": ("raw_agreement",),
    "Reliability of the vector": ("vector_reliability",),
}
CUT, KAPPA, NOMINAL, ORDINAL, INTERVAL, RAW, RELIABILITY = FURTHER
# By a section's `measure`, which the paper's scale goes without.
SHOWN = {
    None: (CUT, ORDINAL, INTERVAL, RAW, RELIABILITY),
    "ordinal_alpha": (INTERVAL, KAPPA, RAW, RELIABILITY),
    "icc": (INTERVAL, ORDINAL, RELIABILITY),
    "fleiss_kappa": (NOMINAL, RAW),
}


class Measure(NamedTuple):
    name: str
    value: float | None
    word: str | None = None
    interval: list[float] | None = None

    def __str__(self) -> str:
        if self.value is None:
            return "undefined"
        interval = "[{:.3f}, {:.3f}]".format(*self.interval) if self.interval else ""
        return " ".join(filter(None, [f"{self.value:.4f}", interval, self.word]))


class Retest(NamedTuple):
    block: str
    measure: Measure
    correlation: float | None


def blocks(report: Report) -> dict[str, Report]:
    """Each block's figures, by its name. A task of one block needs no name for it."""
    names = report.get("blocks", [])
    return {name: report["per_block"][name] for name in names} if names[1:] else {"": report}


def leading_name(section: Report) -> str:
    return LEADING[section.get("measure", "fleiss_kappa")]


def leading(section: Report) -> dict[str, Measure]:
    """The measure that suits a block or an action, for each of the comparisons."""
    key = section.get("measure", "fleiss_kappa")
    return {kind: pick(section, leading_name(section), key, kind) for kind in COMPARISONS}


def measures(section: Report) -> list[Measure]:
    """All of a block's figures that suit it."""
    first = [
        measure._replace(name=f"{measure.name}, {COMPARISONS[kind]}")
        for kind, measure in leading(section).items()
    ]
    return first + [pick(section, name, *FURTHER[name]) for name in SHOWN[section.get("measure")]]


def pick(section: Report, name: str, *path: str) -> Measure:
    def follow(figures: Any) -> Any:
        for key in path:
            figures = (figures or {}).get(key)
        return figures

    words = {"fleiss_kappa": section["landis_koch"]}
    return Measure(name, follow(section), follow(words), follow(section.get("intervals")))


def by_group(report: Report) -> list[tuple[str, int, list[Measure]]]:
    """Each group's name, its number of ratings, and its leading measure for each block."""
    return [
        (
            name,
            group["counts"]["crowd_ratings"],
            [leading(part)["crowd"] for part in blocks(group).values()],
        )
        for name, group in report.get("per_group", {}).items()
    ]


def retests(report: Report) -> list[Retest]:
    by_block = report.get("test_retest", {}).get("per_block", {})
    return [
        Retest(
            block,
            Measure(LEADING[found["measure"]], found["value"], None, found["interval"]),
            found["correlation"],
        )
        for block in report.get("blocks", by_block)
        if (found := by_block.get(block))
    ]


def findings(report: Report) -> dict[str, str]:
    """What the lab's ratings say about the list of actions, as a heading and the actions each."""
    if not (found := report.get("lab_findings")):
        return {}
    pairs = [
        f"{' and '.join(p['actions'])} (r = {p['correlation']:.2f})" for p in found["together"]
    ]
    strong = "a strong score" if "per_block" in report else "a 3 or 4"
    listed = {
        f"Nobody gave {strong} to": found["unused"],
        "These go together": pairs,
        "People disagree on": [f"{name} (alpha {a:.2f})" for name, a in found["disputed"].items()],
        "Scored on too few clips to judge": found["unjudged"],
    }
    return {heading: ", ".join(actions) for heading, actions in listed.items() if actions}
