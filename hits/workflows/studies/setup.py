"""Creating studies and changing their rules."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import copy
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from analysis.errors import InputError
from analysis.protocol import ACTIONS, Action
from analysis.tasks import Task
from hits.models import Assignment, Clip, Launch, Rater, Rating, RatingVersion, Role, Study
from hits.models.ratings import RatingQuerySet, new_token
from hits.models.studies import CHECKS, CONSENT, Response
from hits.workflows.studies import slots
from hits.workflows.studies.access import Actor

MAX_NAMES = 10_000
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
RULES = ["task", *(name for names in RULE_GROUPS.values() for name in names)]
QUESTION = ("task", "prompt", "actions")
# The default consent form, by whether the task has the paper's scale. An edited one stays.
CONSENTS = {
    True: CONSENT,
    False: CONSENT.replace("judge which actions could have made them", "answer questions on them"),
}
NO_MEANING = "-"
DOUBLE_CLICK = timedelta(seconds=30)


class StaleError(InputError):
    """A form edited rules that someone else has changed since it was shown."""

    def __init__(self, rules: list[str]) -> None:
        super().__init__("Nothing was saved, since a colleague has just changed the same thing.")
        self.rules = rules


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


def find_clips(study: Study, names: tuple[str, ...]) -> QuerySet[Clip]:
    """All of the named clips, or an error. Leading folders may be left off, if one clip fits."""
    if not 1 <= len(names) <= MAX_NAMES:
        raise InputError(f"Choose from 1 to {MAX_NAMES:,} clips.")
    exact, longer = {}, defaultdict(list)
    wanted = set(names)
    for filename, pk in study.clips.values_list("filename", "pk").iterator():
        if filename in wanted:
            exact[filename] = pk
        ending = filename
        while ending := ending.partition("/")[2]:
            if ending in wanted:
                longer[ending].append(pk)
    for name in names:
        if name not in exact and len(longer[name]) != 1:
            how_many = "more than one clip" if longer[name] else "no clip"
            raise InputError(f"{study} has {how_many} called {name[:100]!r}. Give its whole name.")
    return study.clips.filter(pk__in={exact.get(name) or longer[name][0] for name in names})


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
    save_checked(actor.study)
    if user:
        actor.study.memberships.create(user=user, role=Role.OWNER)
    actor.log("created the study")
    return actor


def just_created(user: User, name: str, **values: Any) -> bool:
    """Whether they made this very study a moment ago, so that asking again is a double click."""
    lately = timezone.now() - DOUBLE_CLICK
    theirs = Study.objects.filter(memberships__user=user, memberships__role=Role.OWNER)
    return theirs.filter(name=name, created_at__gt=lately, **values).exists()


def locked_fields(study: Study) -> dict[str, str]:
    """The rules that cannot change now, and why not."""
    locked: dict[str, str] = {}
    if _scored(study).exists() or RatingVersion.objects.filter(clip__study=study).exists():
        locked |= dict.fromkeys(QUESTION, "ratings were given under it")
    elif _under_way(study).filter(status=Assignment.Status.OPEN).exclude(ticket="").exists():
        locked |= dict.fromkeys(QUESTION, "paid raters are at work")
    if study.launches.exclude(offer=None).exclude(state=Launch.State.STOPPED).exists():
        workload = ["task", "actions", "clips_per_assignment", "extra_checks"]
        locked |= dict.fromkeys(workload, "a paid launch's reward was set for it")
    return locked


def change_study(actor: Actor, seen: Mapping[str, Any] | None = None, **rules: Any) -> list[str]:
    """Change the name or any rules, and return the names of those that are now different.

    `seen` has the values that a form showed, so that only what was edited there is saved.
    """
    actor.require(Role.EDITOR)
    study = actor.study
    with study.locked():
        study.refresh_from_db()
        wanted = with_changes(copy(study), **_edits(study, rules, seen) if seen else rules)
        changed = _differences(study, wanted)
        if not changed:
            return changed
        asks_otherwise = _asked(wanted.task) != _asked(study.task)
        if asks_otherwise:
            _take_back_unrated(study)
        locked = locked_fields(study)
        if not asks_otherwise:  # instructions, eligibility and other words can always change
            locked.pop("task", None)
        if "extra_checks" in locked:
            added = [rule for rule in LENGTHY_CHECKS if wanted.runs(rule) and not study.runs(rule)]
            locked |= {CHECKS[rule]: locked["extra_checks"] for rule in added}
        for name, cause in locked.items():
            if name in changed:
                raise InputError(f"The {name.replace('_', ' ')} cannot change, because {cause}.")
        save_checked(wanted, update_fields={"stored_task" if n in QUESTION else n for n in changed})
        _record(actor, wanted, changed)
        study.revise()
        study.refresh_from_db()
        if "extra_ratings" in changed:  # those that nobody has taken are chosen afresh
            study.clips.filter(extra_slots__gt=0, open_slots__gt=0).update(extra_slots=0)
        if {"raters_per_clip", "extra_ratings"}.intersection(changed):
            slots.recount(study.clips.all())
    return changed


def _differences(study: Study, wanted: Study) -> list[str]:
    """The task is named only if it differs by more than its one grid's prompt and actions."""
    changed = [name for name in ["name", *RULES] if getattr(wanted, name) != getattr(study, name)]
    if "task" not in changed:
        return changed
    with suppress(InputError):
        short = copy(study)
        short.prompt, short.actions = wanted.prompt, wanted.actions
        if short.task == wanted.task:
            return [name for name in changed if name != "task"]
    return [name for name in changed if name not in ("prompt", "actions")]


def _asked(task: Task) -> object:
    return task.blocks, task.questions, task.repeats


def _edits(study: Study, rules: dict[str, Any], seen: Mapping[str, Any]) -> dict[str, Any]:
    """The rules as they are now, with the form's edits, unless a colleague edited the same."""
    sent = dict(rules)
    if "actions" in sent:
        sent["actions"] = _actions(study, sent["actions"])
    edited = [name for name in sent if sent[name] != seen.get(name)]
    if clashes := [n for n in edited if getattr(study, n) not in (seen.get(n), sent[n])]:
        raise StaleError(clashes)
    untouched = {name: getattr(study, name) for name in rules if name != "actions"}
    return untouched | {name: rules[name] for name in edited}


def _take_back_unrated(study: Study) -> None:
    """Whoever has opened an assignment under the old question is dealt a new one."""
    # This comes before the check for ratings, so that none can be saved between the two.
    Rating.objects.filter(scores="", rater__in=study.raters.all()).delete()
    paid_at_work = Q(status=Assignment.Status.OPEN, ticket__gt="")
    for pk in _under_way(study).exclude(paid_at_work).values_list("pk", flat=True):
        ended = {"status": Assignment.Status.EXPIRED, "address": "", "token": new_token()}
        Assignment.objects.filter(pk=pk).update(**ended)
    slots.recount(study.clips.all())


def _record(actor: Actor, wanted: Study, changed: list[str]) -> None:
    study, rules = actor.study, [name for name in changed if name != "name"]
    if "name" in changed:
        actor.log("renamed the study", f"From {study} to {wanted}.")
    if rules:
        actor.log("changed the task or rules", ", ".join(rules).replace("_", " "))
        given = _scored(study).regular().count()
        if given or Assignment.objects.filter(launch__study=study).exists():
            for rule in rules:
                field = "stored_task" if rule == "task" else rule
                values = {"before": getattr(study, field), "after": getattr(wanted, field)}
                study.rule_changes.create(rule=rule, ratings=given, **values)


def _scored(study: Study) -> RatingQuerySet:
    return Rating.objects.filter(rater__study=study).exclude(scores="")


def _under_way(study: Study) -> QuerySet[Assignment]:
    return Assignment.objects.filter(launch__study=study, status__in=Assignment.UNDER_WAY)


def save_checked(study: Study, **how: Any) -> None:
    try:
        study.save(**how)
    except IntegrityError:  # the name was free a moment ago
        raise InputError("name: There is already a study with this name.") from None


def _actions(study: Study, given: Iterable[Action | str]) -> list[dict[str, str]]:
    """An action that is only named keeps the meaning that it has here, or else in the paper."""
    from analysis.tables import check_actions

    # A program may send back what it read, and a task can have fewer or more columns than a list.
    given = list(given)
    if given == [Action(each["name"], each["meaning"] or NO_MEANING) for each in study.actions]:
        return study.actions
    known = {action.name: action.meaning for action in ACTIONS}
    known |= {action["name"].casefold(): action["meaning"] for action in study.actions}
    return [
        {
            "name": name,
            "meaning": "" if text == NO_MEANING else text or known.get(name.casefold(), ""),
        }
        for name, text in check_actions(given)
    ]


def with_changes(study: Study, **rules: Any) -> Study:
    """Set and check the rules, without saving them."""
    if "actions" in rules:
        rules["actions"] = _actions(study, rules["actions"])
    if task := rules.pop("task", None):
        from analysis.tasks.checking import check_task

        # A program may send back the prompt and actions that it read, beside a new task.
        rules = {n: v for n, v in rules.items() if n not in QUESTION or v != getattr(study, n)}
        study.task = task if isinstance(task, Task) else check_task(task)
        if study.consent in CONSENTS.values():
            study.consent = CONSENTS[study.task.has_papers_scale]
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
