from rest_framework import serializers

from hits.api.serializers.fields import ForEditors, Money, Plain
from hits.api.serializers.options import serializer_for
from hits.models import Bonus, Launch, Offer, Payment
from hits.workflows import site
from hits.workflows.recruiting import links
from hits.workflows.recruiting.launches import Endings
from hits.workflows.recruiting.participants import Standing


class OfferSerializer(serializers.ModelSerializer[Offer]):
    reward = Money()
    budget = Money()

    class Meta:
        model = Offer
        fields = ["currency", "reward", "minutes", "budget", "sandbox"]


class LaunchSerializer(serializers.ModelSerializer[Launch]):
    url = serializers.SerializerMethodField(help_text="For raters. Null for viewers.")
    paste = serializers.SerializerMethodField(help_text="With the recruiter's placeholders.")
    exit_url, exit_code, screen_out_url = ForEditors(), ForEditors(), ForEditors()
    offer = OfferSerializer(allow_null=True)

    class Meta:
        model = Launch
        fields = ["id", "platform", "state", "rater", "url", "offer", "created_at", "recruiter"]
        fields += ["id_parameter", "paste", "exit_url", "exit_code", "screen_out_url"]

    def get_paste(self, launch: Launch) -> str | None:
        return links.url_to_paste(launch) if self.context["actor"].edits else None

    def get_url(self, launch: Launch) -> str | None:
        return site.launch_url(launch) if self.context["actor"].edits else None


class ParticipantSerializer(Plain):
    participant = serializers.CharField()
    standing = serializers.ChoiceField(list(Standing))
    rater = serializers.IntegerField(allow_null=True)
    minutes = serializers.FloatField(allow_null=True)
    paid = serializers.CharField(help_text="What you have marked as paid.")
    parameters = serializers.DictField(child=serializers.CharField())


class ParticipantsSerializer(Plain):
    participants = ParticipantSerializer(many=True)
    to_pay = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))
    places_needed = serializers.IntegerField()


class LaunchChangeSerializer(serializer_for(Endings)):  # type: ignore[misc]
    state = serializers.ChoiceField(Launch.State.choices, required=False)
    budget = Money(required=False)


class QuoteSerializer(Plain):
    platform = serializers.CharField(source="terms.platform")
    currency = serializers.CharField(source="terms.currency")
    approval_rate_over = serializers.IntegerField(source="terms.approval_rate_over")
    approvals_over = serializers.IntegerField(source="terms.approvals_over")
    hourly = Money()
    minutes = serializers.IntegerField()
    places = serializers.IntegerField()
    reward = Money()
    fees = Money()
    total = Money(help_text="Before replacements.")
    suggested_budget = Money()


class PaymentSearchSerializer(Plain):
    state = serializers.ChoiceField(Payment.State.choices, required=False)


class PaymentSerializer(serializers.ModelSerializer[Payment]):
    launch = serializers.IntegerField(source="offer_id")
    rater = serializers.IntegerField(source="assignment.rater_id", allow_null=True)
    reward = Money(source="offer.reward")

    class Meta:
        model = Payment
        fields = ["id", "launch", "rater", "ticket", "reward", "state", "reason", "problem"]


class BonusSerializer(serializers.ModelSerializer[Bonus]):
    amount = Money()

    class Meta:
        model = Bonus
        fields = ["id", "payment", "amount", "reason", "state", "in_doubt", "problem"]


class ResolutionSerializer(Plain):
    resend = serializers.BooleanField(help_text="False gives the bonus up.")
