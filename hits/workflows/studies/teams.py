"""A study's team, and the invitations to join it."""

from collections.abc import Iterable

from analysis.errors import InputError
from hits.models import Membership, Role
from hits.workflows.options import Options, option
from hits.workflows.studies import accounts
from hits.workflows.studies.access import Actor


class RoleChoice(Options):
    role: str = option(choices=dict(Role.choices))


def members(actor: Actor) -> Iterable[Membership]:
    """An administrator stands in as the owner of a study that has no team."""
    found = actor.study.memberships.select_related("user").order_by("pk")
    if actor.user and not found:
        return [Membership(study=actor.study, user=actor.user, role=Role.OWNER)]
    return found


def set_role(actor: Actor, username: str, role: str | None) -> None:
    """Give an account a role in the study, or with None take it off the team."""
    actor.require(Role.OWNER)
    study, user = actor.study, accounts.find_user(username)
    with study.locked():
        _keep_owner(actor)
        study.memberships.filter(user=user).delete()
        if role:
            study.memberships.create(user=user, role=role)
        _require_owner(actor)
        if role != Role.OWNER:
            study.invitations.filter(inviter=user).delete()
        actor.log("changed the team", f"{user}: {role or 'removed'}")


def invite(actor: Actor, role: str) -> str:
    actor.require(Role.OWNER)
    _keep_owner(actor)
    if role != Role.OWNER:
        _require_owner(actor)
    actor.log("made an invitation", role)
    return accounts.invite(inviter=actor.user, study=actor.study, role=role)


def withdraw_invitations(actor: Actor) -> None:
    actor.require(Role.OWNER)
    if actor.study.invitations.all().delete()[0]:
        actor.log("withdrew the open invitations")


def _keep_owner(actor: Actor) -> None:
    """An administrator must not lose a study that had no team by sharing it."""
    if actor.user:
        actor.study.memberships.get_or_create(user=actor.user, defaults={"role": Role.OWNER})


def _require_owner(actor: Actor) -> None:
    if not actor.study.memberships.filter(role=Role.OWNER).exists():
        raise InputError("A study needs an owner. Make someone else one first.")
