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
from hits.models import ApiToken, Invitation
from hits.workflows.site import site_url
from hits.workflows.studies.access import Actor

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
        role = {"role": invitation.role}
        if user.memberships.get_or_create(study=invitation.study, defaults=role)[1]:
            Actor(invitation.study, user).log("joined the team", invitation.role)


def find_user(username: str) -> User:
    name = username.strip()
    user = User.objects.filter(username__iexact=name).first() if name.isprintable() else None
    if user is None:
        raise InputError(f"There is no account called {username!r}.")
    return user


def set_rights(user: User, *, spend: bool, active: bool) -> None:
    if user.is_superuser:
        raise InputError("An administrator's rights cannot be taken away here.")
    permission = Permission.objects.get(content_type__app_label="hits", codename="spend")
    user.user_permissions.set([permission] if spend else [])
    User.objects.filter(pk=user.pk).update(is_active=active)
    if not active:
        Invitation.objects.filter(inviter=user).delete()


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
