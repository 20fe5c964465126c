"""Researchers' rights, and the secrets that let them in. Links and tokens are kept as digests."""

from django.conf import settings
from django.db import models


class Role(models.TextChoices):
    """Each may do all that those before it may."""

    VIEWER = "viewer"
    EDITOR = "editor"
    OWNER = "owner"


class Membership(models.Model):
    study = models.ForeignKey("Study", models.CASCADE, related_name="memberships", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=6, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint("study", "user", name="one_role_per_study")]
        permissions = [("spend", "Can spend real money on recruiting platforms")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role} of {self.study}"


class Invitation(models.Model):
    """A one-time link that makes an account, joins a study or resets a password."""

    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    inviter = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+"
    )
    resets = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+"
    )
    administrator = models.BooleanField(default=False)
    study = models.ForeignKey("Study", models.CASCADE, null=True, related_name="invitations")
    role = models.CharField(max_length=6, choices=Role, blank=True)

    def __str__(self) -> str:
        return f"Invitation {self.pk}"

    @property
    def purpose(self) -> str:
        if self.resets:
            return f"a new password for {self.resets}"
        return "a new administrator" if self.administrator else "a new account"


class ApiToken(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_on = models.DateField(null=True, editable=False)

    def __str__(self) -> str:
        return self.name


class SecretKey(models.Model):
    """The generated key that processes on one PostgreSQL share. A configured one is not here."""

    key = models.TextField(primary_key=True)

    class Meta:
        db_table = "actionvec_secret_key"

    def __str__(self) -> str:
        return "The secret key"
