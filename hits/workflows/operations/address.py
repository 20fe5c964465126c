"""Setting the public address while the site runs."""

from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.validators import URLValidator

from analysis.errors import InputError
from analysis.files import replacing
from hits.models import Launch, Offer
from hits.workflows import site
from hits.workflows.options import Options, option


class Address(Options):
    url: str = option(
        "",
        "The https:// name of your tunnel or proxy. Empty: this machine only.",
        label="Public address",
        limits=(0, 200),
    )


def set_address(user: User | None, address: Address) -> str:
    """Returns the site's address from now on. `user` is None for the command line."""
    if user and not user.is_superuser:
        raise PermissionDenied("That is for administrators.")
    if settings.PUBLIC_URL:
        raise InputError("ACTIONVEC_URL sets this site's address. Change it there, or unset it.")
    old, new = site.chosen_url(), _tidy(address.url)
    posted = Offer.objects.filter(url__startswith=f"{old}/", sandbox=False)
    if old and new != old and (offer := posted.exclude(launch__state=Launch.State.STOPPED).first()):
        raise InputError(f"The {offer} sends raters to {old}. Stop it first.")
    with replacing(site.CHOSEN_URL) as file:
        file.write(new.encode())
    return site.site_url()


def _tidy(typed: str) -> str:
    if not (url := typed.strip().lower().rstrip("/")):
        return ""
    url = (url if "://" in url else f"https://{url}").removesuffix(":443")
    try:
        URLValidator(["https"])(url)
        if url.isascii() and "@" not in url and url == f"https://{urlsplit(url).netloc}":
            return url
    except ValidationError:
        pass
    raise InputError(f"The address must look like https://example.org, not {typed[:80]}.")
