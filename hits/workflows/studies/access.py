"""Who is acting in a study, and what they may do there."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce

from hits.models import Membership, Offer, Rater, Role, Study

OWNING = Q(role=Role.OWNER, user__is_active=True)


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


def team_of(study: Study) -> QuerySet[Membership]:
    """A rehearsal has no team of its own, and follows that of its study."""
    return Membership.objects.filter(study=study.rehearsal_of_id or study.pk)


def studies_of(user: User) -> QuerySet[Any]:
    """Each with the user's `role`. One with no owner who can log in is the administrators'."""
    members = Membership.objects.filter(study=Coalesce(OuterRef("rehearsal_of"), OuterRef("pk")))
    role: Any = Subquery(members.filter(user=user).values("role"))
    if user.is_superuser:
        role = Case(When(Exists(members.filter(OWNING)), then=role), default=Value("owner"))
    return Study.objects.annotate(role=role).filter(role__isnull=False).order_by("-pk")


def open_study(user: User, name: str) -> Actor:
    """Someone else's study raises DoesNotExist, just as a missing one does."""
    study = studies_of(user).get(name=name)
    return Actor(study, user, study.role)
