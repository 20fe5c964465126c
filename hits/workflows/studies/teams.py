"""A study's team, and the invitations to join it."""

from collections.abc import Iterable

from analysis.errors import InputError
from hits.models import Membership, Role
from hits.workflows.options import Options, option
from hits.workflows.studies import accounts
from hits.workflows.studies.access import OWNING, Actor, team_of


class RoleChoice(Options):
    role: str = option(choices=dict(Role.choices))


def members(actor: Actor) -> Iterable[Membership]:
    """An administrator stands in as the owner of a study that has none."""
    team = team_of(actor.study).select_related("user").order_by("pk")
    if actor.user and actor.owns and not team.filter(OWNING).exists():
        stand_in = Membership(study=actor.study, user=actor.user, role=Role.OWNER)
        return [stand_in, *team.exclude(user=actor.user)]
    return team


def set_role(actor: Actor, username: str, role: str | None, was: str | None = None) -> None:
    """Give an account a role in the study, or with None take it off the team.

    `was` is the role that a page showed it to have, or "" if none.
    """
    _require_own_team(actor)
    study, user = actor.study, accounts.find_user(username)
    with study.locked():
        now = next((member.role for member in members(actor) if member.user == user), "")
        if was not in (None, now) and now != (role or ""):
            standing = f"already on the team, as {now}" if now else "no longer on the team"
            raise InputError(f"Nothing was changed, since {user} is {standing}.")
        _keep_owner(actor)
        study.memberships.filter(user=user).delete()
        if role:
            study.memberships.create(user=user, role=role)
        _require_owner(actor)
        if role != Role.OWNER:
            study.invitations.filter(inviter=user).delete()
        actor.log("changed the team", f"{user}: {role or 'removed'}")


def invite(actor: Actor, role: str) -> str:
    _require_own_team(actor)
    _keep_owner(actor)
    if role != Role.OWNER:
        _require_owner(actor)
    actor.log("made an invitation", role)
    return accounts.invite(inviter=actor.user, study=actor.study, role=role)


def withdraw_invitations(actor: Actor) -> None:
    actor.require(Role.OWNER)
    if actor.study.invitations.all().delete()[0]:
        actor.log("withdrew the open invitations")


def _require_own_team(actor: Actor) -> None:
    actor.require(Role.OWNER)
    if original := actor.study.rehearsal_of:
        raise InputError(f"A rehearsal has the team of its study. Change that of {original}.")


def _keep_owner(actor: Actor) -> None:
    """An administrator must not lose a study that had no owner by sharing it."""
    if actor.user:
        actor.study.memberships.update_or_create(user=actor.user, defaults={"role": Role.OWNER})


def _require_owner(actor: Actor) -> None:
    if not actor.study.memberships.filter(OWNING).exists():
        raise InputError("A study needs an owner who can log in. Make someone else one first.")
