"""Ordering downloads, benchmarks and predictions, and following any job."""

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from hits.api.base import AnyType, ResearcherViewSet
from hits.api.serializers import jobs as bodies
from hits.models import Role
from hits.web.console.jobs import file_response
from hits.workflows.jobs import orders

ACCEPTED = {202: bodies.JobSerializer}


@extend_schema(tags=["results"])
class Orders(ResearcherViewSet):
    roles = {"downloads": Role.VIEWER}

    @extend_schema(request=bodies.DownloadSerializer, responses=ACCEPTED)
    @action(["post"], detail=False)
    def downloads(self, request: Request, study: str) -> Response:
        """Review the raters, then write vectors, ratings or the data card. It is kept for a day."""
        return self.accepted(orders.download(self.actor, **self.read(bodies.DownloadSerializer)))

    @extend_schema(request=None, responses=ACCEPTED)
    @action(["post"], detail=False)
    def maps(self, request: Request, study: str) -> Response:
        """Draw the cluster map. The job's result holds its points."""
        return self.accepted(orders.draw_map(self.actor))

    @extend_schema(request=bodies.BenchmarkSerializer, responses=ACCEPTED)
    @action(["post"], detail=False)
    def benchmarks(self, request: Request, study: str) -> Response:
        """Classify the clips by each feature set. The job's files hold the report."""
        return self.accepted(orders.benchmark(self.actor, **self.read(bodies.BenchmarkSerializer)))

    @extend_schema(request=bodies.EncoderSerializer, responses=ACCEPTED)
    @action(["post"], detail=False)
    def predictors(self, request: Request, study: str) -> Response:
        """Learn to predict vectors from audio. The job's result is the predictor's quality."""
        return self.accepted(orders.train(self.actor, **self.read(bodies.EncoderSerializer)))

    @extend_schema(request=bodies.PredictionSerializer, responses=ACCEPTED)
    @action(["post"], detail=False, parser_classes=[MultiPartParser])
    def predictions(self, request: Request, study: str) -> Response:
        """Predict vectors for new audio, which is not kept and does not join the study."""
        return self.order_with_files(orders.predict, bodies.PredictionSerializer)

    @extend_schema(request=bodies.AssistedSerializer, responses=ACCEPTED)
    @action(["post"], False, "assisted-vectors")
    def assisted(self, request: Request, study: str) -> Response:
        """Blend each clip's ratings with an out-of-fold prediction. These are not purely human."""
        return self.accepted(orders.assist(self.actor, **self.read(bodies.AssistedSerializer)))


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
