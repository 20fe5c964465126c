from typing import Any

from django.urls import reverse
from rest_framework import serializers

from hits.api.serializers.fields import Plain
from hits.models import Job
from hits.workflows.jobs import orders
from hits.workflows.results import formats


class JobSummarySerializer(serializers.ModelSerializer[Job]):
    url = serializers.SerializerMethodField(help_text="Ask here until the job is over.")
    files = serializers.SerializerMethodField(help_text="The URL of each file that it made.")

    class Meta:
        model = Job
        fields = ["id", "url", "kind", "created_at", "state", "step", "done", "total", "error"]
        fields += ["files"]

    def get_url(self, job: Job) -> str:
        return self._url("api:job-detail", job.pk)

    def get_files(self, job: Job) -> dict[str, str]:
        return {name: self._url("api:job-file", job.pk, name) for name in job.files}

    def _url(self, route: str, *arguments: object) -> str:
        path = reverse(route, args=[self.context["actor"].study, *arguments])
        return self.context["request"].build_absolute_uri(path)


class JobSerializer(JobSummarySerializer):
    class Meta:
        model = Job
        fields = [*JobSummarySerializer.Meta.fields, "result"]


class AudioSerializer(Plain):
    audio = serializers.ListField(
        child=serializers.FileField(), required=False, help_text="Sound files, or one zip file."
    )


class ClipUploadSerializer(AudioSerializer):
    metadata = serializers.FileField(required=False, help_text="filename, fold, target, category.")
    skip_missing = serializers.BooleanField(default=False)


class RatingUploadSerializer(Plain):
    file = serializers.FileField(help_text="filename, optionally rater, and a column per action.")
    lab = serializers.BooleanField(default=False)


class DownloadSerializer(Plain):
    table = serializers.ChoiceField(list(orders.DOWNLOADS))
    format = serializers.ChoiceField([*formats.FORMATS, "md"], help_text="md for the data card.")
    unscreened = serializers.BooleanField(default=False, help_text="Leave no rater out.")

    def get_fields(self) -> dict[str, Any]:
        # Serializers have an attribute of their own by this name.
        partial = serializers.BooleanField(default=False, help_text="Keep clips short of ratings.")
        return super().get_fields() | {"partial": partial}


class EncoderSerializer(Plain):
    pretrained = serializers.BooleanField(
        default=True, help_text="Where it is installed. False uses log-mel statistics instead."
    )


class BenchmarkSerializer(EncoderSerializer):
    features = serializers.ListField(
        child=serializers.ChoiceField(list(orders.FEATURE_SETS)), default=["av"], allow_empty=False
    )
    classifiers = serializers.ListField(
        child=serializers.ChoiceField(list(orders.CLASSIFIERS)), default=["svm"], allow_empty=False
    )
    unscreened = serializers.BooleanField(default=False)


class AssistedSerializer(EncoderSerializer):
    format = serializers.ChoiceField(formats.FORMATS, default="csv")


class PredictionSerializer(AudioSerializer):
    predictor = serializers.IntegerField(help_text="The ID of the job that trained it.")
