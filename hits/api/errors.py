"""Turning the workflows' errors into replies."""

from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from rest_framework import status
from rest_framework.exceptions import NotFound
from rest_framework.response import Response
from rest_framework.views import exception_handler

from analysis.errors import InputError
from hits.workflows.collecting.refusals import Cause, RefusedError


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    match error:
        case InputError():
            return Response({"detail": str(error)}, status.HTTP_400_BAD_REQUEST)
        case RefusedError(cause=cause):
            crowded = cause == Cause.CROWDED
            return Response(
                {"code": cause, "detail": str(error), "exit": error.exit},
                status.HTTP_429_TOO_MANY_REQUESTS if crowded else status.HTTP_409_CONFLICT,
            )
        case ObjectDoesNotExist():
            error = NotFound()
    return exception_handler(error, context)
