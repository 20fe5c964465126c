"""Who is acting in a study, and what they may do there."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from hits.models import Membership, Offer, Rater, Role, Study


@dataclass(frozen=True)
class Actor:
    """Whoever a verb acts for: an account, a background task, or else the command line."""

    study: Study
    user: User | None = None
    role: str = Role.OWNER
    automatic: bool = False

    def has(self, role: Role) -> bool:
        return Role.values.index(self.role) >= Role.values.index(role)

    @property
    def edits(self) -> bool:
        """Editors also see what identifies a rater or lets one in: IDs and links."""
        return self.has(Role.EDITOR)

    @property
    def owns(self) -> bool:
        return self.has(Role.OWNER)

    @property
    def spends(self) -> bool:
        """The platforms' credentials are the installation's, so an administrator grants this."""
        return self.edits and (self.user is None or self.user.has_perm("hits.spend"))

    def require(self, role: Role) -> None:
        if not self.has(role):
            raise PermissionDenied(f"That is for the study's {role}s. Your role is {self.role}.")

    def require_spending(self, offer: Offer | None = None) -> None:
        self.require(Role.EDITOR)
        if not (self.spends or (offer and offer.sandbox)):
            raise PermissionDenied("An administrator has to allow you to spend real money.")

    def log(self, verb: str, note: str = "", rater: Rater | None = None) -> None:
        self.study.audit_entries.create(
            user=self.user, automatic=self.automatic, verb=verb, note=note.strip(), rater=rater
        )


def studies_of(user: User) -> QuerySet[Any]:
    """Each with the user's `role`. A study with no team belongs to the administrators."""
    members = Membership.objects.filter(study=OuterRef("pk"))
    own = members.filter(user=user)
    visible = Exists(own) | ~Exists(members) if user.is_superuser else Exists(own)
    role = Coalesce(Subquery(own.values("role")), Value(Role.OWNER.value))
    return Study.objects.filter(visible).annotate(role=role).order_by("-pk")


def open_study(user: User, name: str) -> Actor:
    """Someone else's study raises DoesNotExist, just as a missing one does."""
    study = studies_of(user).get(name=name)
    return Actor(study, user, study.role)
