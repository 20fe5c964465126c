"""What the researcher's endpoints share: rights, paging, and reading a request."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any, TypeVar, cast

from django.contrib.auth.models import User
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import PageNumberPagination
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.viewsets import GenericViewSet

from hits.api.serializers.jobs import JobSerializer
from hits.api.serializers.options import serializer_for
from hits.models import Role
from hits.workflows.jobs import orders, uploads
from hits.workflows.jobs.registry import JobKind
from hits.workflows.options import Options
from hits.workflows.studies.access import Actor, open_study

Kind = type[Serializer[Any]]
Chosen = TypeVar("Chosen", bound=Options)


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 500


class AnyType(DefaultContentNegotiation):
    """For files, which a client may ask for by their own type. Errors are still JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class ResearcherViewSet(GenericViewSet[Any]):
    """Viewers may read and editors may write, unless `roles` says otherwise for an action."""

    pagination_class = Pages
    lookup_value_converter = "int"
    roles: dict[str, Role] = {}
    actor: Actor

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if "study" in kwargs:
            self.actor = open_study(self.user, kwargs["study"])
            usual = Role.VIEWER if request.method in SAFE_METHODS else Role.EDITOR
            self.actor.require(self.roles.get(self.action, usual))

    def get_serializer_context(self) -> dict[str, Any]:
        return {"request": self.request, "actor": getattr(self, "actor", None)}

    def read(self, kind: Kind, data: Any = None, **how: Any) -> dict[str, Any]:
        serializer = kind(data=self.request.data if data is None else data, **how)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def chosen(self, options: type[Chosen], data: Any = None) -> Chosen:
        return options(**self.read(serializer_for(options), data))

    def reply(self, value: Any, kind: Kind | None = None, code: int = 200) -> Response:
        context = self.get_serializer_context()
        return Response((kind or self.get_serializer_class())(value, context=context).data, code)

    def page(
        self,
        rows: Any,
        kind: Kind | None = None,
        complete: Callable[[Any], Iterable[Any]] = list,
    ) -> Response:
        """`complete` adds to one page's rows what would be slow to fetch for them all."""
        listed, context = complete(self.paginate_queryset(rows)), self.get_serializer_context()
        kind = kind or cast(Kind, self.get_serializer_class())
        return self.get_paginated_response(kind(listed, many=True, context=context).data)


def ordering(kind: JobKind) -> Any:
    """A view set's method that orders this kind of job."""
    body = serializer_for(kind.options)

    def order(self: ResearcherViewSet, request: Request, study: str) -> Response:
        with uploads.files_of(request._request) if kind.uploads else nullcontext():
            job = orders.order(self.actor, kind.name, **self.read(body))
        return self.reply(job, JobSerializer, status.HTTP_202_ACCEPTED)

    order.__name__, order.__doc__ = f"order_{kind.name}", kind.run.__doc__
    parsers = [MultiPartParser if kind.uploads else JSONParser]
    view = action(["post"], False, kind.path, parser_classes=parsers)(order) if kind.path else order
    return extend_schema(request=body if body().fields else None, responses={202: JobSerializer})(
        view
    )
