"""Ordering jobs, and following them."""

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from hits.api.base import AnyType, ResearcherViewSet, ordering
from hits.api.serializers import jobs as bodies
from hits.models import Role
from hits.responses import file_response
from hits.workflows.jobs import orders
from hits.workflows.jobs.registry import KINDS


@extend_schema(tags=["jobs"])
class Orders(ResearcherViewSet):
    """It has a method for each kind of job in the registry."""

    roles = {f"order_{kind.name}": kind.role for kind in KINDS.values()}


for kind in KINDS.values():
    if kind.path:
        setattr(Orders, f"order_{kind.name}", ordering(kind))


@extend_schema(tags=["jobs"])
class Jobs(ResearcherViewSet):
    serializer_class = bodies.JobSerializer
    roles = {"cancel": Role.VIEWER}

    @extend_schema(responses=bodies.JobSummarySerializer(many=True))
    def list(self, request: Request, study: str) -> Response:
        """The study's jobs, newest first."""
        return self.page(orders.listed(self.actor), bodies.JobSummarySerializer)

    def retrieve(self, request: Request, study: str, pk: int) -> Response:
        """A job's progress, and in the end its result, files or error."""
        return self.reply(orders.visible(self.actor).get(pk=pk))

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def cancel(self, request: Request, study: str, pk: int) -> Response:
        """Cancel a job. One that is running stops at its next step."""
        orders.cancel(self.actor, job := orders.visible(self.actor).get(pk=pk))
        return self.reply(job)


@extend_schema(tags=["jobs"])
class JobFiles(ResearcherViewSet):
    content_negotiation_class = AnyType

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    def retrieve(self, request: Request, study: str, pk: int, name: str) -> FileResponse:
        """A file that a job made."""
        return file_response(orders.listed(self.actor).get(pk=pk), name)
