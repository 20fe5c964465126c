from typing import Any

from rest_framework import serializers

from analysis.protocol import Action
from hits.api.serializers.fields import Money, Plain
from hits.models import Agreement, AuditEntry, Role, Study
from hits.workflows.studies.setup import RULES


class ActionSerializer(Plain):
    name = serializers.CharField()
    meaning = serializers.CharField(required=False, allow_blank=True)

    def validate(self, attrs: dict[str, str]) -> Action:
        return Action(attrs.get("name", ""), attrs.get("meaning", ""))


class RulesSerializer(serializers.ModelSerializer[Study]):
    actions = ActionSerializer(many=True, required=False)

    class Meta:
        model = Study
        fields = RULES


class StudySerializer(RulesSerializer):
    role = serializers.ChoiceField(Role.choices, read_only=True, help_text="Yours.")

    class Meta:
        model = Study
        fields = ["name", "role", "simulated", "created_at", *RULES]


class MemberSerializer(Plain):
    username = serializers.CharField(source="user.username")
    role = serializers.ChoiceField(Role.choices)


class InvitationSerializer(Plain):
    role = serializers.ChoiceField(Role.choices)
    url = serializers.CharField(help_text="It works once, and is shown only now.")


class AuditEntrySerializer(serializers.ModelSerializer[AuditEntry]):
    by = serializers.CharField()

    class Meta:
        model = AuditEntry
        fields = ["id", "made_at", "by", "verb", "rater", "note"]


class AgreementSerializer(serializers.ModelSerializer[Agreement]):
    current = serializers.SerializerMethodField(help_text="False if ratings have changed since.")

    class Meta:
        model = Agreement
        fields = ["measured_at", "current", "screened", "unscreened"]

    def get_current(self, measured: Any) -> bool:
        return measured.revision == self.context["actor"].study.revision


class SpendingSerializer(Plain):
    launch = serializers.IntegerField(source="offer.pk")
    currency = serializers.CharField(source="offer.currency")
    budget = Money(source="offer.budget")
    spent = Money(source="standing.spent")
    committed = Money(source="standing.committed", help_text="With all that is bought or owed.")
    real_hourly = Money(source="standing.real_hourly", allow_null=True)
    payments = serializers.DictField(source="standing.payments", child=serializers.IntegerField())


class ProgressSerializer(Plain):
    clips = serializers.IntegerField(source="coverage.clips")
    clips_complete = serializers.IntegerField(source="coverage.complete")
    ratings_accepted = serializers.IntegerField(source="coverage.accepted")
    ratings_missing = serializers.IntegerField(source="coverage.missing")
    raters = serializers.IntegerField()
    raters_working = serializers.IntegerField(source="activity.working")
    ratings_per_hour = serializers.FloatField(source="activity.ratings_per_hour", allow_null=True)
    finishes_at = serializers.DateTimeField(source="activity.finishes_at", allow_null=True)
    endings = serializers.DictField(
        source="activity.stages",
        child=serializers.IntegerField(),
        help_text="How the latest assignments ended.",
    )
    exclusions = serializers.DictField(child=serializers.IntegerField(), help_text="By rule.")
    spending = SpendingSerializer(allow_null=True)
    warnings = serializers.ListField(child=serializers.CharField())
