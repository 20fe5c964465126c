"""Who may see and change a study. Pages and API both ask here."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from analysis.errors import InputError
from hits.models import Membership, Rater, Role, Study
from hits.workflows.studies import accounts, setup

# What an editor may change.
RULE_GROUPS = {
    "What raters see": ("title", "consent", "prompt", "actions", "allow_rest_zero"),
    "Dealing clips": (
        "raters_per_clip",
        "clips_per_assignment",
        "extra_ratings",
        "lease_minutes",
        "unfinished_per_address",
    ),
    "Screening raters": ("high_share", "extra_checks", "agreement_threshold"),
}
RULES = [name for names in RULE_GROUPS.values() for name in names]


@dataclass(frozen=True)
class Actor:
    """One researcher's standing in one study."""

    user: User
    study: Study
    role: str

    def has(self, role: Role) -> bool:
        return Role.values.index(self.role) >= Role.values.index(role)

    @property
    def edits(self) -> bool:
        """Also whether they see what identifies a rater or lets one in: IDs and links."""
        return self.has(Role.EDITOR)

    @property
    def owns(self) -> bool:
        return self.has(Role.OWNER)

    @property
    def spends(self) -> bool:
        return self.edits and accounts.may_spend(self.user)

    def require(self, role: Role) -> None:
        if not self.has(role):
            raise PermissionDenied(f"That is for the study's {role}s. Your role is {self.role}.")

    def require_spending(self) -> None:
        if not self.spends:
            raise PermissionDenied("An administrator has to allow you to spend real money.")

    def log(self, verb: str, note: str = "", rater: Rater | None = None) -> None:
        self.study.audit_entries.create(user=self.user, verb=verb, note=note, rater=rater)


def studies_of(user: User) -> QuerySet[Any]:
    """Each with the user's `role`. Those made by a command are the administrators'."""
    members = Membership.objects.filter(study=OuterRef("pk"))
    own = members.filter(user=user)
    visible = Exists(own) | ~Exists(members) if user.is_superuser else Exists(own)
    role = Coalesce(Subquery(own.values("role")), Value(Role.OWNER.value))
    return Study.objects.filter(visible).annotate(role=role).order_by("-pk")


def open_study(user: User, name: str) -> Actor:
    """Someone else's study raises DoesNotExist, just as a missing one does."""
    study = studies_of(user).get(name=name)
    return Actor(user, study, study.role)


@transaction.atomic
def create_study(user: User, name: str, **fields: Any) -> Actor:
    study = setup.create_study(name, **_checked(fields))
    study.memberships.create(user=user, role=Role.OWNER)
    actor = Actor(user, study, Role.OWNER)
    actor.log("created the study")
    return actor


def change_study(actor: Actor, **fields: Any) -> None:
    before = {name: getattr(actor.study, name) for name in fields}
    setup.update_study(actor.study, **_checked(fields))
    changed = [name for name in fields if getattr(actor.study, name) != before[name]]
    if changed:
        actor.log("changed the task or rules", ", ".join(changed).replace("_", " "))


def team(actor: Actor) -> Iterable[Membership]:
    members = actor.study.memberships.select_related("user").order_by("pk")
    return members or [Membership(study=actor.study, user=actor.user, role=Role.OWNER)]


def set_role(actor: Actor, username: str, role: str | None) -> None:
    """Give an account a role in the study, or with None take it off the team."""
    study, user = actor.study, accounts.find_user(username)
    with study.locked():
        _keep_owner(actor)
        study.memberships.filter(user=user).delete()
        if role:
            study.memberships.create(user=user, role=role)
        if not study.memberships.filter(role=Role.OWNER).exists():
            raise InputError("A study needs an owner. Make someone else one first.")
        if role != Role.OWNER:
            study.invitations.filter(inviter=user).delete()
        actor.log("changed the team", f"{user}: {role or 'removed'}")


def invite(actor: Actor, role: str) -> str:
    _keep_owner(actor)
    actor.log("made an invitation", role)
    return accounts.invite(inviter=actor.user, study=actor.study, role=role)


def _checked(fields: dict[str, Any]) -> dict[str, Any]:
    if "actions" not in fields:
        return fields
    from analysis.tables import check_actions

    return fields | {"actions": check_actions(fields["actions"])}


def _keep_owner(actor: Actor) -> None:
    """An administrator must not lose a command's study by sharing it."""
    actor.study.memberships.get_or_create(user=actor.user, defaults={"role": Role.OWNER})
