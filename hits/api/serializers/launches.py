from rest_framework import serializers

from hits.api.serializers.fields import Money, Plain
from hits.api.serializers.ratings import ReasonSerializer
from hits.models import Bonus, Launch, Offer, Payment
from hits.platforms import PLATFORMS
from hits.workflows.recruiting import launches, money


class OfferSerializer(serializers.ModelSerializer[Offer]):
    reward = Money()
    budget = Money()

    class Meta:
        model = Offer
        fields = ["currency", "reward", "minutes", "budget", "sandbox"]


class LaunchSerializer(serializers.ModelSerializer[Launch]):
    url = serializers.SerializerMethodField(help_text="For raters. Null for viewers.")
    offer = OfferSerializer(allow_null=True)

    class Meta:
        model = Launch
        fields = ["id", "platform", "state", "rater", "url", "offer", "created_at"]

    def get_url(self, launch: Launch) -> str | None:
        return launches.launch_url(launch) if self.context["actor"].edits else None


class FreeLaunchSerializer(Plain):
    platform = serializers.ChoiceField([Launch.Platform.LINK.value, Launch.Platform.LAB.value])
    name = serializers.CharField(required=False, allow_blank=True, help_text="A lab rater's.")


class SteeringSerializer(Plain):
    state = serializers.ChoiceField(Launch.State.choices, required=False)
    budget = Money(required=False)


class RehearsalSerializer(Plain):
    platform = serializers.ChoiceField(list(PLATFORMS))


class TermsSerializer(RehearsalSerializer):
    currency = serializers.ChoiceField(list(money.SYMBOLS), required=False)
    hourly = Money(required=False, help_text="Default: the platform's usual rate.")
    minutes = serializers.IntegerField(required=False, help_text="Default: our estimate.")
    approval_rate_over = serializers.IntegerField(required=False)
    approvals_over = serializers.IntegerField(required=False)


class QuoteSerializer(TermsSerializer):
    places = serializers.IntegerField()
    reward = Money()
    fees = Money()
    total = Money(help_text="Before replacements.")
    suggested_budget = Money()


class PaidLaunchSerializer(TermsSerializer):
    reward = Money(help_text="The quote's. Repeating it is how you agree to spend real money.")
    budget = Money(help_text="A hard cap on everything: replacements, bonuses and fees too.")


class PaymentSearchSerializer(Plain):
    state = serializers.ChoiceField(Payment.State.choices, required=False)


class PaymentSerializer(serializers.ModelSerializer[Payment]):
    launch = serializers.IntegerField(source="offer_id")
    rater = serializers.IntegerField(source="assignment.rater_id", allow_null=True)
    reward = Money(source="offer.reward")

    class Meta:
        model = Payment
        fields = ["id", "launch", "rater", "ticket", "reward", "state", "reason", "problem"]


class NewBonusSerializer(ReasonSerializer):
    amount = Money()


class BonusSerializer(serializers.ModelSerializer[Bonus]):
    amount = Money()

    class Meta:
        model = Bonus
        fields = ["id", "payment", "amount", "reason", "state", "in_doubt", "problem"]


class ResolutionSerializer(Plain):
    resend = serializers.BooleanField(help_text="False gives the bonus up.")
