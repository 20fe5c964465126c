"""Creating studies and changing their rules."""

import re
from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError

from analysis.errors import InputError
from analysis.protocol import ACTIONS, Action
from hits.models import Launch, Rater, Rating, Study
from hits.workflows.collecting import dealing

NAME_ERRORS = {
    "invalid": "Use only letters without accents, digits, - and _.",
    "unique": "There is already a study with this name.",
}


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


def create_study(name: str, actions: Sequence[Action] = ACTIONS, **fields: Any) -> Study:
    study = with_changes(Study(name=name, actions=[a._asdict() for a in actions]), **fields)
    study.save()
    return study


def locked_fields(study: Study) -> dict[str, str]:
    """The rules that cannot change now, and why not."""
    locked: dict[str, str] = {}
    if Rating.objects.filter(rater__study=study).exists():
        locked |= dict.fromkeys(["prompt", "actions"], "ratings were given under it")
    if study.launches.exclude(offer=None).exclude(state=Launch.State.STOPPED).exists():
        workload = ["actions", "clips_per_assignment", "extra_checks"]
        locked |= dict.fromkeys(workload, "a paid launch's reward was set for it")
    return locked


def update_study(study: Study, **fields: Any) -> None:
    if "actions" in fields:
        fields["actions"] = [action._asdict() for action in fields["actions"]]
    with study.locked():
        study.refresh_from_db()
        changes = {name: value for name, value in fields.items() if getattr(study, name) != value}
        for name, cause in locked_fields(study).items():
            if name in changes:
                raise InputError(f"The {name.replace('_', ' ')} cannot change, because {cause}.")
        with_changes(study, **changes).save(update_fields=changes)
        study.revise()
        if "extra_ratings" in changes:  # those that nobody has taken are placed afresh
            study.clips.filter(extra_slots__gt=0, open_slots__gt=0).update(extra_slots=0)
        if changes.keys() & {"raters_per_clip", "extra_ratings"}:
            dealing.recount(study.clips.all())


def with_changes(study: Study, **fields: Any) -> Study:
    """Set and check the fields, without saving them."""
    for name, value in fields.items():
        setattr(study, name, value)
    try:
        study.full_clean()
    except ValidationError as error:
        for found in error.error_dict.get("name", []):
            found.message = NAME_ERRORS.get(str(found.code), found.message)
        problems = [f"{field}: {' '.join(texts)}" for field, texts in error.message_dict.items()]
        raise InputError("\n".join(problems)) from None
    return study
