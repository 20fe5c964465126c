"""Serving the address that an administrator has set.

The settings do the same for ACTIONVEC_URL, but they are read only when a process starts.
"""

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.http.request import split_domain_port

from hits.web.policy import View
from hits.workflows.site import chosen_url


def chosen_address(get_response: View) -> View:
    if settings.PUBLIC_URL:
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponseBase:
        meta, url = request.META, chosen_url()
        host = meta.get("HTTP_HOST", "").lower().removesuffix(":443")
        if url != f"https://{host}":
            return get_response(request)
        if meta.get("HTTP_X_FORWARDED_PROTO") != "https":
            return HttpResponseRedirect(url + request.get_full_path())

        if (name := split_domain_port(host)[0]) not in settings.ALLOWED_HOSTS:
            settings.ALLOWED_HOSTS.append(name)
        meta["wsgi.url_scheme"] = "https"
        client = meta.get("HTTP_X_FORWARDED_FOR", "").rpartition(",")[2].strip()
        meta["REMOTE_ADDR"] = client or meta["REMOTE_ADDR"]
        response = get_response(request)
        for cookie in response.cookies.values():
            cookie["secure"] = True
        return response

    return middleware
