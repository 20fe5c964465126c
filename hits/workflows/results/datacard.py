"""A study's protocol, exclusions and agreement in prose, for a methods section."""

from typing import Any

from django.db.models import Count

from analysis.protocol import MAX_SCORE
from hits.models import Rater, Study
from hits.models.studies import Response
from hits.workflows.collecting import checks
from hits.workflows.results import agreement, progress
from hits.workflows.screening import policy

SOURCE = (
    "Elizalde, B., Revutchi, R., Das, S., Raj, B., Lane, I., and Heller, L. M. (2021). "
    "Identifying actions for sound event classification. IEEE WASPAA."
)
ROUTES = {
    Rater.Route.LINK: "by a link",
    Rater.Route.LAB: "in the lab",
    Rater.Route.PROLIFIC: "through Prolific",
    Rater.Route.MTURK: "through Amazon Mechanical Turk",
    Rater.Route.IMPORTED: "elsewhere, with their ratings imported",
}
GROUNDS = {
    Rater.Rule.HIGH_SCORES: "giving high scores to most actions",
    Rater.Rule.CONSTANT: "giving every clip the same answer",
    Rater.Rule.SPEED: "finishing faster than the audio lasts",
    Rater.Rule.ATTENTION: "failing the attention checks",
    Rater.Rule.GOLD: "missing clips with an obvious answer",
    Rater.Rule.AGREEMENT: "disagreeing with other raters",
    Rater.Rule.RESEARCHER: "other reasons, given in the study's log",
}


def sections(study: Study) -> dict[str, str]:
    """Paragraphs by heading. They state the rules as they stand now."""
    routes = dict(study.raters.values_list("route").annotate(count=Count("*")))
    online = bool(routes.keys() - {Rater.Route.IMPORTED, Rater.Route.LAB})
    measured = progress.agreement(study)
    warning = "This is a demo or a rehearsal. It holds simulated raters, and is not evidence."
    return {
        **({"Simulated data": warning} if study.simulated else {}),
        "Task": _task(study),
        "Raters": _raters(study, routes, online),
        "Exclusions": _exclusions(study, online),
        "Action vectors": _vectors(study),
        "Agreement": _agreement(measured.screened, measured.unscreened)
        if measured
        else "Agreement has not been measured yet.",
        "Source of the protocol": SOURCE,
    }


def markdown(study: Study) -> str:
    parts = [f"## {heading}\n\n{text}\n" for heading, text in sections(study).items()]
    return "\n".join([f"# Data card: {study}\n", *parts]).replace("<", r"\<")


def _task(study: Study) -> str:
    return (
        f"Raters heard each clip without its label, under the prompt “{study.prompt}” They scored "
        f"{len(study.actions)} actions from 0 (very unlikely) to {MAX_SCORE} (very likely): "
        f"{', '.join(study.action_names)}."
    )


def _raters(study: Study, routes: dict[Any, int], online: bool) -> str:
    if not routes:
        return "Nobody has taken part yet."
    came = "; ".join(f"{count:,} {ROUTES[route]}" for route, count in routes.items())
    text = f"In all, {_count(sum(routes.values()), 'rater')} began the task: {came}."
    if online:
        text += (
            " Those who rated online consented, and stated that they were fluent in English, aged "
            "18 to 60, wearing headphones and without a hearing impairment. They rated up to "
            f"{study.clips_per_assignment} clips at a time, in random order."
        )
        if study.response_to(Rater.Rule.HEADPHONES) == Response.EXCLUDE:
            text += (
                f" They first had to pass all {checks.HEADPHONE_TRIALS} trials of a Huggins pitch "
                f"headphone check, in at most {checks.HEADPHONE_ATTEMPTS} attempts."
            )
        if study.runs(Rater.Rule.ATTENTION):
            text += f" They met {checks.ATTENTION_CHECKS} attention checks in each set of clips."
    if Rater.Route.IMPORTED in routes:
        text += " In an imported file that named no raters, each row counts as a rater."
    return text


def _rules(study: Study, online: bool) -> list[str]:
    """Only those that could apply: imported ratings come with no times and no checks."""
    return [
        check.finds
        for check in policy.in_force(study)
        if check.response == Response.EXCLUDE
        and check.rule != Rater.Rule.HEADPHONES
        and (online or not check.on_the_page)
    ]


def _exclusions(study: Study, online: bool) -> str:
    rules, excluded = ", or ".join(_rules(study, online)), progress.exclusions(study)
    grounds = "; ".join(f"{n:,} for {GROUNDS[Rater.Rule(rule)]}" for rule, n in excluded.items())
    text = f"A rater outside the lab lost all their ratings if they {rules}. " if rules else ""
    total = _count(sum(excluded.values()), "rater")
    text += f"We excluded {total}: {grounds}." if excluded else "Nobody was excluded."
    if reinstated := study.raters.filter(decided=True, excluded=False).count():
        text += f" We chose to keep {_count(reinstated, 'rater')} regardless."
    if erased := study.erased_raters:
        text += f" The data of {_count(erased, 'rater')} were erased on request."
    return text


def _vectors(study: Study) -> str:
    found, wanted = progress.coverage(study), study.raters_per_clip
    extra = study.clips.filter(extra_slots__gt=0, accepted__gt=wanted).count()
    chosen = f"Extra ratings went to the {_count(extra, 'clip')} where a model was least sure. "
    return (
        f"The study has {_count(found.clips, 'clip')} and, from outside the lab, "
        f"{_count(found.accepted, 'accepted rating')}; {_count(found.complete, 'clip')} reached "
        f"{_count(wanted, 'rating')} by different raters. {chosen if extra else ''}"
        "A clip's action vector is its mean score for each action times "
        f"{wanted}, so it runs from 0 to {wanted * MAX_SCORE}. Clips short of ratings are left out."
    )


def _agreement(screened: dict[str, Any], unscreened: dict[str, Any]) -> str:
    after, before = (
        dict(zip(agreement.MEASURES.values(), agreement.measures(report), strict=True))
        for report in (screened, unscreened)
    )
    crowd, lab = ("fleiss_kappa", "crowd"), ("fleiss_kappa", "lab_vs_crowd")
    sentences = []
    if after[crowd].value is not None:
        sentences.append(
            f"Within the crowd, Fleiss' kappa was {_stated(after[crowd])}, against "
            f"{_stated(before[crowd])} before exclusions. Krippendorff's ordinal alpha was "
            f"{_stated(after['krippendorff_alpha', 'ordinal'])}."
        )
    if after[lab].value is not None:
        sentences.append(
            f"Between the lab's median score and the crowd's, on the "
            f"{_count(screened['counts']['shared_clips'], 'clip')} that both rated, Fleiss' kappa "
            f"was {_stated(after[lab])}."
        )
    if not sentences:
        return "There are too few ratings to measure agreement."
    return (
        f"An item is a pair of a clip and an action. {' '.join(sentences)} Intervals come from "
        f"{screened['counts']['resamples']:,} resamples of the clips; the words are those of "
        "Landis and Koch (1977)."
    )


def _stated(measure: agreement.Measure) -> str:
    if measure.value is None:
        return "undefined"
    interval = "95% CI {:.2f} to {:.2f}".format(*measure.interval) if measure.interval else ""
    aside = "; ".join(filter(None, [measure.word, interval]))
    return f"{measure.value:.2f} ({aside})" if aside else f"{measure.value:.2f}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
