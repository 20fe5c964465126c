"""Accounts: one-time links, rights and API tokens. The site sends no mail."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import Permission, User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from analysis.errors import InputError
from hits.models import ApiToken, Invitation, Membership, Role, Study
from hits.workflows.site import site_url
from hits.workflows.studies.access import OWNING, Actor

LINK_LIFE = timedelta(days=7)
MAX_TOKENS = 50


def invite(**fields: Any) -> str:
    """A new link. It is shown once, since only its digest is kept."""
    secret = secrets.token_hex(20)
    Invitation.objects.create(
        digest=_digest(secret), expires_at=timezone.now() + LINK_LIFE, **fields
    )
    return f"{site_url()}/join/{secret}/"


def invite_first() -> str | None:
    """The link that makes the administrator, for as long as there is no account."""
    return None if User.objects.exists() else invite(administrator=True)


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now())


def site_invitations() -> QuerySet[Invitation]:
    """The unused links that make an account or reset a password. A study's owners see its own."""
    return open_invitations().filter(study=None).select_related("inviter", "resets").order_by("pk")


def withdraw(pk: int) -> None:
    if not site_invitations().filter(pk=pk).delete()[0]:
        raise InputError("That link has been used or withdrawn, or has expired.")


def find_invitation(secret: str) -> Invitation | None:
    return open_invitations().filter(digest=_digest(secret)).first()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """Spend the link on an account, which may be unsaved or have a new password."""
    if not open_invitations().filter(pk=invitation.pk).delete()[0]:
        raise InputError("This link has just been used.")
    if not User.objects.exists():
        # Each start of the server printed one, and they may lie in its logs.
        Invitation.objects.all().delete()
    user.is_superuser |= invitation.administrator
    user.save()
    if invitation.resets:
        Invitation.objects.filter(resets=user).delete()
        user.api_tokens.all().delete()
    if invitation.study:
        _join(invitation.study, user, Role(invitation.role))


def _join(study: Study, user: User, role: Role) -> None:
    member = user.memberships.filter(study=study).first()
    if member and Actor(study, user, member.role).has(role):
        raise InputError(
            f"You are already on the team of {study}, as {member.role}. The link is still unused."
        )
    user.memberships.update_or_create(study=study, defaults={"role": role})
    Actor(study, user).log("changed their role" if member else "joined the team", role)


def find_user(username: str) -> User:
    name = username.strip()
    user = User.objects.filter(username__iexact=name).first() if name.isprintable() else None
    if user is None:
        raise InputError(f"There is no account called {username!r}.")
    return user


def set_rights(user: User, *, spend: bool | None = None, active: bool | None = None) -> None:
    """None leaves a right as it is."""
    if user.is_superuser:
        raise InputError("An administrator's rights cannot be taken away here.")
    if spend is not None:
        permission = Permission.objects.get(content_type__app_label="hits", codename="spend")
        user.user_permissions.set([permission] if spend else [])
    if active is not None:
        User.objects.filter(pk=user.pk).update(is_active=active)
    if active is False:
        Invitation.objects.filter(inviter=user).delete()


def left_ownerless(user: User) -> QuerySet[Study]:
    """The account's studies that have passed to the administrators, since it is switched off."""
    owned = Study.objects.filter(memberships__user=user, memberships__role=Role.OWNER)
    return owned.exclude(pk__in=Membership.objects.filter(OWNING).values("study")).order_by("pk")


def create_token(user: User, name: str) -> str:
    if user.api_tokens.count() >= MAX_TOKENS:
        raise InputError(f"An account can have {MAX_TOKENS} tokens. Revoke one first.")
    secret = f"av_{secrets.token_hex(24)}"
    user.api_tokens.create(name=name, digest=_digest(secret))
    return secret


def token_user(secret: str) -> User | None:
    found = ApiToken.objects.filter(digest=_digest(secret), user__is_active=True)
    token, today = found.select_related("user").first(), timezone.now().date()
    if token and token.used_on != today:
        found.update(used_on=today)
    return token.user if token else None


def _digest(secret: str) -> str:
    """These secrets are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()
