"""Predicted vectors: one sound's timeline, and the library of a study's clips."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from hits.api.base import ResearcherViewSet
from hits.api.serializers.fields import Plain
from hits.api.serializers.options import serializer_for
from hits.workflows.jobs import predicting, uploads
from hits.workflows.results import listening
from hits.workflows.results.library import LibrarySearch


class SoundSerializer(Plain):
    audio = serializers.FileField()


class StepSerializer(Plain):
    start = serializers.FloatField(help_text="In seconds.")
    end = serializers.FloatField()
    vector = serializers.ListField(child=serializers.FloatField())
    description = serializers.CharField()


class TimelineSerializer(Plain):
    filename = serializers.CharField()
    model = serializers.CharField()
    actions = serializers.ListField(child=serializers.CharField())
    vector = serializers.ListField(child=serializers.FloatField(), help_text="Of the whole sound.")
    description = serializers.CharField()
    uncertainty = serializers.FloatField()
    unfamiliar = serializers.BooleanField()
    steps = StepSerializer(many=True)


class PredictedClipSerializer(Plain):
    id = serializers.IntegerField(source="clip.pk")
    filename = serializers.CharField(source="clip.filename")
    predicted_vector = serializers.ListField(child=serializers.FloatField(), source="vector")
    description = serializers.CharField()
    unfamiliar = serializers.BooleanField()
    similarity = serializers.FloatField(allow_null=True)


@extend_schema(tags=["prediction"])
class Timelines(ResearcherViewSet):
    serializer_class = TimelineSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(request=SoundSerializer, responses={200: TimelineSerializer})
    def create(self, request: Request) -> Response:
        """A sound's predicted actions, second by second. The sound is not kept."""
        with uploads.files_of(request._request, listening.MAX_BYTES):
            sound = self.read(SoundSerializer)["audio"]
            return self.reply(listening.listen(sound.path, sound.name))


@extend_schema(tags=["prediction"])
class Library(ResearcherViewSet):
    serializer_class = PredictedClipSerializer

    @extend_schema(parameters=[serializer_for(LibrarySearch)])
    def list(self, request: Request, study: str) -> Response:
        """Clips by their predicted vectors, from the latest library: the first 1,000 matches.

        There are none until a library has been ordered at `libraries/`.
        """
        if not (built := predicting.finished(self.actor.study, "library").first()):
            return self.page([])
        index = predicting.open_library(built)
        found = index.find(self.chosen(LibrarySearch, request.query_params))
        return self.page(found, complete=index.describe)
