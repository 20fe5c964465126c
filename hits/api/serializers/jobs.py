from django.urls import reverse
from rest_framework import serializers

from hits.models import Job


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
