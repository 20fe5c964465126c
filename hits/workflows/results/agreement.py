"""Measuring agreement within the crowd and against the lab."""

import time
from typing import Any, NamedTuple

from hits.models import Agreement, Study
from hits.models.raters import pseudonym
from hits.workflows.screening import review
from hits.workflows.studies import frames

BOOTSTRAP = 1000
MEASURES = {
    "Fleiss' kappa, crowd": ("fleiss_kappa", "crowd"),
    "Fleiss' kappa, lab against crowd": ("fleiss_kappa", "lab_vs_crowd"),
    "Fleiss' kappa, pooled": ("fleiss_kappa", "pooled"),
    "Fleiss' kappa, within the lab": ("fleiss_kappa", "lab"),
    "Kappa, scores cut at 3": ("kappa_cut_at_3", ""),
    "Krippendorff's alpha, ordinal": ("krippendorff_alpha", "ordinal"),
    "Krippendorff's alpha, interval": ("krippendorff_alpha", "interval"),
    "Raw agreement": ("raw_agreement", ""),
    "Reliability of the vector": ("vector_reliability", ""),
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


def report(study: Study, *, unscreened: bool = False, bootstrap: int = 0) -> dict[str, Any]:
    """The figures of `analysis.agreement`, with each crowd rater's kappa against the lab."""
    from analysis.agreement import agreement_report, doubtful_actions, rater_kappas

    review.review_study(study)
    ratings, actions = frames.counted(study, unscreened=unscreened), study.action_names
    crowd = frames.ratings_frame(study, ratings.crowd(), gaps=True)
    lab = frames.ratings_frame(study, ratings.lab(), gaps=True)
    figures = agreement_report(
        crowd, lab, actions, raters_per_clip=study.raters_per_clip, bootstrap=bootstrap
    )
    figures["lab_findings"] = doubtful_actions(lab, actions) if len(lab) else None
    simulated = set(study.raters.filter(simulated=True).values_list("pk", flat=True))
    kappas = rater_kappas(crowd, lab, actions)
    figures["per_rater"] = {
        pseudonym(rater, rater in simulated): row
        for rater, row in kappas[kappas.clips > 0].to_dict("index").items()
    }
    return figures


def measure(study: Study) -> None:
    """Keep the figures before and after exclusions, for the pages to show."""
    started = time.monotonic()
    screened = report(study, bootstrap=BOOTSTRAP)
    revision = study.reviewed_revision
    unscreened = report(study, unscreened=True, bootstrap=BOOTSTRAP)
    Agreement.objects.update_or_create(
        study=study,
        defaults={
            "revision": revision,
            "screened": screened,
            "unscreened": unscreened,
            "next_at": review.after_rest(started),
        },
    )


def kappas(section: dict[str, Any]) -> dict[str, Measure]:
    """Fleiss' kappa of each kind: crowd, lab_vs_crowd, pooled and lab."""
    named = zip(MEASURES.values(), measures(section), strict=True)
    return {kind: measure for (key, kind), measure in named if key == "fleiss_kappa"}


def findings(report: dict[str, Any]) -> dict[str, str]:
    """What the lab's ratings say about the list of actions, as a heading and the actions each."""
    if not (found := report.get("lab_findings")):
        return {}
    pairs = [
        f"{' and '.join(p['actions'])} (r = {p['correlation']:.2f})" for p in found["together"]
    ]
    listed = {
        "Nobody gave a 3 or 4 to": found["unused"],
        "These go together": pairs,
        "People disagree on": [f"{name} (alpha {a:.2f})" for name, a in found["disputed"].items()],
        "Scored on too few clips to judge": found["unjudged"],
    }
    return {heading: ", ".join(actions) for heading, actions in listed.items() if actions}


def measures(section: dict[str, Any]) -> list[Measure]:
    """A report's figures, or one action's, as they are shown to people."""

    def pick(figures: dict[str, Any], key: str, variant: str) -> Any:
        return figures.get(key, {}).get(variant) if variant else figures.get(key)

    words, intervals = {"fleiss_kappa": section["landis_koch"]}, section.get("intervals", {})
    return [
        Measure(name, pick(section, *path), pick(words, *path), pick(intervals, *path))
        for name, path in MEASURES.items()
    ]
