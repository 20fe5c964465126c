"""Which checks are in force for a study, what each looks for, and why another is not running."""

from typing import NamedTuple

from analysis.screening.paper_rule import MIN_ACTIONS, high_score_limit, rule_suits
from analysis.tasks.scales import on_paper_scale
from hits.models import Rater, Study
from hits.models.studies import CHECKS, Response

Rule = Rater.Rule
# Imported ratings come with no times, and their raters met none of the page's checks.
ON_THE_PAGE = (Rule.SPEED, Rule.ATTENTION, Rule.GOLD, Rule.HEADPHONES)


class Check(NamedTuple):
    rule: Rater.Rule
    response: Response  # EXCLUDE, FLAG or, if it does not run for any reason, OFF
    threshold: float | None  # for the two that have one to set
    finds: str  # completes "a rater who ..."
    note: str  # why it is off or only flags, unless the researcher chose that

    @property
    def running(self) -> bool:
        return self.response != Response.OFF

    @property
    def on_the_page(self) -> bool:
        return self.rule in ON_THE_PAGE


def in_force(study: Study) -> list[Check]:
    """Every check, running or not. None of them excludes a lab rater."""
    thresholds = {
        Rule.HIGH_SCORES: study.high_share,
        Rule.AGREEMENT: study.agreement_threshold,
    }
    found = []
    for rule in CHECKS:
        response, note = study.response_to(rule), _why_milder(study, rule)
        if response != Response.OFF and (lack := _lack(study, rule)):
            response, note = Response.OFF, lack
        found.append(Check(rule, response, thresholds.get(rule), _finds(study, rule), note))
    return found


def _why_milder(study: Study, rule: Rater.Rule) -> str:
    if rule == Rule.HIGH_SCORES and not on_paper_scale(study.task.columns):
        return "It is for scores from 0 to 4."
    if getattr(study, CHECKS[rule]) != Response.AUTO:
        return ""
    if rule == Rule.HIGH_SCORES and not rule_suits(study.task.columns):
        return "It was made for the paper's 20 actions. On this list, honest raters can trip it."
    if rule != Rule.HIGH_SCORES and not study.extra_checks:
        return "The extra checks are off."
    if rule == Rule.AGREEMENT and not any(block.scale for block in study.task.blocks):
        return "An honest listener may be poor at naming sounds, so choices exclude nobody."
    if rule == Rule.GOLD and not rule_suits(study.task.columns):
        return "Its limits suit the paper's 20 actions. On this list, honest raters can trip it."
    return ""


def _lack(study: Study, rule: Rater.Rule) -> str:
    if rule == Rule.HIGH_SCORES and len(study.actions) < MIN_ACTIONS:
        return f"It needs at least {MIN_ACTIONS} actions."
    if rule == Rule.GOLD and not study.clips.filter(gold_key__gt="").exists():
        return "It needs clips that the lab has rated with an obvious answer."
    return ""


def _finds(study: Study, rule: Rater.Rule) -> str:
    width = len(study.actions)
    limit = min(high_score_limit(width, study.high_share), width)
    disagrees = (
        f"agreed with their peers less than {study.agreement_threshold:g}, where 1 is typical"
    )
    if rule == Rule.AGREEMENT and not any(block.scale for block in study.task.blocks):
        return disagrees
    return {
        Rule.HIGH_SCORES: f"gave a 3 or 4 to at least {limit} of the {width} actions for one clip",
        Rule.CONSTANT: "gave every clip the same answer, where others would not",
        Rule.SPEED: "finished faster than the audio lasts",
        Rule.ATTENTION: "failed both attention checks in a set of clips",
        Rule.GOLD: "clearly contradicted the lab on hidden clips with an obvious answer",
        Rule.AGREEMENT: (
            f"{disagrees}, and showed no consistent way of hearing"
            if rule_suits(study.task.columns)
            else f"seemed to score at random or, where most scores are the lowest, {disagrees}"
        ),
        Rule.HEADPHONES: "failed every attempt at the headphone check",
    }[rule]
