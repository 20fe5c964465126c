from rest_framework import serializers

from hits.api.serializers.fields import Answers, ForEditors, Plain, Vector
from hits.models import Rater

PILOT = "The vector is the lab's, since nobody else has rated in this study."


class ClipSerializer(Plain):
    id = serializers.IntegerField(source="clip.pk")
    filename = serializers.CharField(source="clip.filename")
    fold = serializers.IntegerField(source="clip.fold", allow_null=True)
    target = serializers.IntegerField(source="clip.target", allow_null=True)
    category = serializers.CharField(source="clip.category")
    duration_ms = serializers.IntegerField(source="clip.duration_ms", help_text="0 without audio.")
    accepted = serializers.IntegerField(source="clip.accepted", help_text="Crowd ratings.")
    vector = Vector(allow_null=True)
    lab = serializers.BooleanField(help_text=PILOT)


class SimilarClipSerializer(ClipSerializer):
    similarity = serializers.FloatField(help_text="The cosine between the two vectors.")


class ClassSerializer(Plain):
    category = serializers.CharField()
    clips = serializers.IntegerField()
    lab = serializers.BooleanField(help_text=PILOT)
    vector = Vector()


class RatingSerializer(Plain):
    clip = serializers.IntegerField(source="clip_id")
    rater = serializers.IntegerField(source="rater_id")
    kind = serializers.CharField(help_text="regular, gold or repeat.")
    status = serializers.CharField(help_text="accepted, excluded or unfinished.")
    scores = Answers()


class RaterSerializer(serializers.ModelSerializer[Rater]):
    external_id = ForEditors()

    class Meta:
        model = Rater
        fields = [
            "id",
            "pseudonym",
            "external_id",
            "source",
            "simulated",
            "excluded",
            "rule",
            "reason",
            "decided",
        ]
        extra_kwargs = {"source": {"source": "route"}}
