"""A study's imports, and undoing them."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from hits.api.base import ResearcherViewSet
from hits.api.serializers.fields import Plain
from hits.models import Import, Role
from hits.workflows.studies import importing


class ImportSerializer(serializers.ModelSerializer[Import]):
    class Meta:
        model = Import
        fields = ["id", "kind", "name", "lab", "added", "updated", "removed", "unchanged"]
        fields += ["made_at", "undone_at"]


class UndoSerializer(Plain):
    dry_run = serializers.BooleanField(default=False, help_text="Only say what would change.")


class UndoneSerializer(Plain):
    removed = serializers.IntegerField(help_text="Clips or ratings.")
    restored = serializers.IntegerField(help_text="To what they were before.")
    kept = serializers.IntegerField(help_text="Because a later import brought them too.")
    dependent_ratings = serializers.IntegerField(help_text="Which go with the clips.")
    consequences = serializers.ListField(child=serializers.CharField())


@extend_schema(tags=["imports"])
class Imports(ResearcherViewSet):
    serializer_class = ImportSerializer
    roles = {"list": Role.EDITOR}

    def list(self, request: Request, study: str) -> Response:
        """The study's imports, newest first."""
        return self.page(importing.list_imports(self.actor))

    @extend_schema(request=UndoSerializer, responses=UndoneSerializer)
    @action(["post"], detail=True)
    def undo(self, request: Request, study: str, pk: int) -> Response:
        """Leave the study as if this import had not happened. Ratings go with their clips."""
        done = importing.undo_import(self.actor, pk, **self.read(UndoSerializer))
        return self.reply(done, UndoneSerializer)
