"""Compressing the rating page's scripts and styles, for raters on slow connections."""

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.middleware.gzip import GZipMiddleware


class RatingFilesGZipMiddleware(GZipMiddleware):
    """WhiteNoise serves only what a build step has compressed, and there is none."""

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if response.status_code == 200 and request.path.startswith(f"{settings.STATIC_URL}rating/"):
            return super().process_response(request, response)
        return response
