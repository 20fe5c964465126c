"""How django-axes counts failed logins. It sees only keyed hashes of names and addresses."""

from ipaddress import IPv6Address
from typing import Any

from axes.attempts import get_cool_off_threshold
from axes.handlers.database import AxesDatabaseHandler
from axes.models import AccessAttempt
from django.utils.crypto import salted_hmac
from rest_framework.throttling import BaseThrottle


class Handler(AxesDatabaseHandler):
    def is_locked(self, request: Any, credentials: Any = None) -> bool:
        """The wider limits are looser, so that one guesser locks out no person and no campus."""
        name, place = {"username": username(request, credentials)}, {"ip_address": address(request)}
        recent = AccessAttempt.objects.filter(attempt_time__gte=get_cool_off_threshold(request))
        return any(
            sum(recent.filter(**who).values_list("failures_since_start", flat=True)) >= limit
            for who, limit in [(name | place, 5), (place, 50), (name, 100)]
        )


def username(request: Any, credentials: Any) -> str:
    """People sometimes type their password where the name belongs."""
    return salted_hmac("login", (credentials or {}).get("username", "").casefold()).hexdigest()


def address(request: Any) -> str:
    """The hash has the form of an address, because its column holds nothing else."""
    return str(IPv6Address(salted_hmac("login", BaseThrottle().get_ident(request)).digest()[:16]))
