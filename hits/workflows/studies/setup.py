"""Creating studies and changing their rules."""

import re
from copy import copy
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from analysis.errors import InputError
from hits.models import Launch, Rater, Rating, Role, Study
from hits.models.studies import CHECKS, Response
from hits.workflows.studies import slots
from hits.workflows.studies.access import Actor

SCREENING = ("extra_checks", *CHECKS.values(), "high_share", "agreement_threshold")
# These take a rater's time.
LENGTHY_CHECKS = (Rater.Rule.HEADPHONES, Rater.Rule.ATTENTION, Rater.Rule.GOLD)
# What an editor may change. The model declares each rule's default, limits and help.
RULE_GROUPS = {
    "What raters see": ("title", "consent", "prompt", "actions", "allow_rest_zero"),
    "Dealing clips": (
        "raters_per_clip",
        "clips_per_assignment",
        "extra_ratings",
        "lease_minutes",
        "unfinished_per_address",
    ),
    "Screening raters": SCREENING,
}
RULES = [name for names in RULE_GROUPS.values() for name in names]


def find_study(name: str) -> Study:
    try:
        return Study.objects.get(name=name)
    except Study.DoesNotExist:
        known = ", ".join(Study.objects.order_by("-pk").values_list("name", flat=True)[:10])
        hint = f"The newest are: {known}." if known else "Make one with create_study."
        raise InputError(f"There is no study called {name!r}. {hint}") from None


def find_rater(study: Study, name: str) -> Rater:
    """A rater by their ID or, failing that, their pseudonym."""
    found = list(study.raters.filter(external_id=name))
    if not found and (number := re.fullmatch(r"(?:rater|simulated)-([0-9]{1,18})", name)):
        found = list(study.raters.filter(pk=int(number[1])))
    if not found:
        raise InputError(f"{study} has no rater called {name!r}.")
    if len(found) > 1:
        choices = " or ".join(f"{rater} ({rater.route})" for rater in found)
        raise InputError(f"{name!r} could be {choices}. Give the pseudonym.")
    return found[0]


def require_audio(study: Study) -> None:
    if not study.clips.exclude(digest="").exists():
        raise InputError(f"{study} has no clips with audio yet. Import some first.")


def require_ratings(study: Study) -> None:
    if not study.clips.filter(accepted__gt=0).exists():
        raise InputError("This needs accepted ratings, and the study has none yet.")


@transaction.atomic
def create_study(user: User | None, name: str, **rules: Any) -> Actor:
    """The user becomes its owner. With None, for the command line, it has no team."""
    actor = Actor(with_changes(Study(name=name), **rules), user)
    actor.study.save()
    if user:
        actor.study.memberships.create(user=user, role=Role.OWNER)
    actor.log("created the study")
    return actor


def locked_fields(study: Study) -> dict[str, str]:
    """The rules that cannot change now, and why not."""
    locked: dict[str, str] = {}
    if Rating.objects.filter(rater__study=study).exists():
        locked |= dict.fromkeys(["prompt", "actions"], "ratings were given under it")
    if study.launches.exclude(offer=None).exclude(state=Launch.State.STOPPED).exists():
        workload = ["actions", "clips_per_assignment", "extra_checks"]
        locked |= dict.fromkeys(workload, "a paid launch's reward was set for it")
    return locked


def change_study(actor: Actor, **rules: Any) -> None:
    actor.require(Role.EDITOR)
    study = actor.study
    with study.locked():
        study.refresh_from_db()
        wanted = with_changes(copy(study), **rules)
        changed = [name for name in RULES if getattr(wanted, name) != getattr(study, name)]
        if not changed:
            return
        locked = locked_fields(study)
        if "extra_checks" in locked:
            added = [rule for rule in LENGTHY_CHECKS if wanted.runs(rule) and not study.runs(rule)]
            locked |= {CHECKS[rule]: locked["extra_checks"] for rule in added}
        for name, cause in locked.items():
            if name in changed:
                raise InputError(f"The {name.replace('_', ' ')} cannot change, because {cause}.")
        wanted.save(update_fields=changed)
        study.revise()
        study.refresh_from_db()
        if "extra_ratings" in changed:  # those that nobody has taken are chosen afresh
            study.clips.filter(extra_slots__gt=0, open_slots__gt=0).update(extra_slots=0)
        if {"raters_per_clip", "extra_ratings"}.intersection(changed):
            slots.recount(study.clips.all())
        actor.log("changed the task or rules", ", ".join(changed).replace("_", " "))


def with_changes(study: Study, **rules: Any) -> Study:
    """Set and check the rules, without saving them."""
    if "actions" in rules:
        from analysis.tables import check_actions

        rules["actions"] = [action._asdict() for action in check_actions(rules["actions"])]
    if "extra_checks" in rules:
        # It speaks for all of those checks, except any that are set along with it.
        extra = [name for rule, name in CHECKS.items() if rule != Rater.Rule.HIGH_SCORES]
        rules = dict.fromkeys(extra, Response.AUTO.value) | rules
    for name, value in rules.items():
        setattr(study, name, value)
    try:
        study.full_clean()
    except ValidationError as error:
        problems = [f"{field}: {' '.join(texts)}" for field, texts in error.message_dict.items()]
        raise InputError("\n".join(problems)) from None
    return study
