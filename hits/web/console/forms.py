"""Forms read what was typed. The rules are in the workflows, which the API shares."""

from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User

from analysis.errors import InputError
from analysis.protocol import Action
from hits.models import Launch, Role, Study
from hits.platforms import PLATFORMS
from hits.workflows.jobs import orders
from hits.workflows.recruiting import money, offers
from hits.workflows.results import formats
from hits.workflows.studies.access import RULES
from hits.workflows.studies.setup import NAME_ERRORS

TABLES = ".csv,.tsv,.txt,.xlsx"
USERNAME = forms.TextInput({"autocomplete": "username", "autocapitalize": "none"})
PAID = [(name, Launch.Platform(name).label) for name in sorted(PLATFORMS, reverse=True)]


class Money(forms.CharField):
    widget = forms.TextInput({"inputmode": "decimal", "size": 10})

    def clean(self, value: Any) -> int | None:
        text = super().clean(value)
        try:
            return money.to_cents(text) if text else None
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class AudioFiles(forms.Field):
    widget = SeveralFiles


class Actions(forms.CharField):
    """One action a line, with its meaning after a colon or a tab."""

    def prepare_value(self, value: Any) -> str:
        if isinstance(value, list):
            return "\n".join(": ".join(filter(None, Action(**action))) for action in value)
        return value

    def clean(self, value: Any) -> list[Action]:
        lines = super().clean(self.prepare_value(value)).replace("\t", ":").splitlines()
        return [Action(*line.split(":", 1)) for line in lines if line.strip()]


class LoginForm(forms.Form):
    username = forms.CharField(label="Name", max_length=150, widget=USERNAME)
    password = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )


class NewAccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        labels = {"username": "Name"}
        help_texts = {"username": "To log in with. One word, or an email address."}
        widgets = {"username": USERNAME}


class JoinForm(forms.Form):
    """Someone who is logged in has nothing to fill in."""

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(data)
        self.user = user

    def save(self, commit: bool) -> User:
        return self.user


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=80)


class NewStudyForm(forms.ModelForm):
    class Meta:
        model = Study
        fields = ["name", "raters_per_clip", "clips_per_assignment", "extra_checks"]
        help_texts = {
            "name": "Letters, digits, - and _. Raters never see it.",
            "raters_per_clip": "How many different people rate each clip.",
            "clips_per_assignment": "How many clips a rater gets at a time.",
        }
        error_messages = {"name": NAME_ERRORS}


class RulesForm(forms.ModelForm):
    actions = Actions(
        widget=forms.Textarea({"rows": 12}),
        help_text="One a line. To give raters its meaning, add that after a colon.",
    )

    class Meta:
        model = Study
        fields = [name for name in RULES if name != "actions"]
        labels = {
            "consent": "Consent form",
            "lease_minutes": "Minutes before an idle rater's clips are dealt again",
            "unfinished_per_address": "Unfinished assignments per network address",
            "high_share": "Share of high scores that excludes a rater",
        }
        help_texts = NewStudyForm.Meta.help_texts | {"title": "The heading of the raters' page."}
        widgets = {"prompt": forms.Textarea({"rows": 2}), "consent": forms.Textarea({"rows": 8})}

    def clean_consent(self) -> str:
        return self.cleaned_data["consent"].replace("\r\n", "\n")

    def clean_prompt(self) -> str:
        return " ".join(self.cleaned_data["prompt"].split())


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices)


class MemberForm(RoleForm):
    field_order = ["username", "role"]
    username = forms.CharField(label="Account name", max_length=150)


class ClipsForm(forms.Form):
    audio = AudioFiles(
        required=False, help_text="Sound files in any usual format, or one zip file of them."
    )
    metadata = forms.FileField(
        required=False,
        widget=forms.FileInput({"accept": TABLES}),
        help_text="Optional. A table with filename and, for benchmarks, category and fold.",
    )
    skip_missing = forms.BooleanField(
        label="Skip rows of the metadata that have no sound file", required=False
    )


class RatingsForm(forms.Form):
    file = forms.FileField(
        label="Ratings",
        widget=forms.FileInput({"accept": TABLES}),
        help_text="A table with filename, optionally rater, and a column for each action. "
        "MTurk batch results work too.",
    )
    lab = forms.BooleanField(label="These are the lab's own ratings", required=False)


class FreeLaunchForm(forms.Form):
    platform = forms.ChoiceField(choices=[("link", ""), ("lab", "")])
    name = forms.CharField(required=False)


class PlatformForm(forms.Form):
    platform = forms.ChoiceField(choices=PAID)


class QuoteForm(PlatformForm):
    currency = forms.ChoiceField(choices=[(code, code) for code in money.SYMBOLS])
    hourly = Money(label="Pay per hour", required=False, help_text="Empty: the usual rate.")
    minutes = forms.IntegerField(
        label="Minutes per assignment", required=False, help_text="Empty: our estimate."
    )
    approval_rate_over = forms.IntegerField(
        label="Approval rate over (%)", initial=offers.APPROVAL_RATE_OVER
    )
    approvals_over = forms.IntegerField(label="Tasks approved over", initial=offers.APPROVALS_OVER)


class BudgetForm(forms.Form):
    budget = Money(help_text="A hard cap on everything: replacements, bonuses and fees too.")


class ConfirmForm(BudgetForm):
    reward = forms.IntegerField(widget=forms.HiddenInput)
    agreed = forms.BooleanField(label="I understand that this spends real money, up to the budget")


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=1000)


class BonusForm(ReasonForm):
    amount = Money()


class DownloadForm(forms.Form):
    table = forms.ChoiceField(choices=[(table, table) for table in orders.DOWNLOADS])
    format = forms.CharField(max_length=10)
    unscreened = forms.BooleanField(required=False)
    partial = forms.BooleanField(required=False)


class EncoderForm(forms.Form):
    pretrained = forms.BooleanField(
        label="Use the pretrained audio model",
        required=False,
        initial=True,
        help_text="Much more accurate, but slower, and downloaded the first time. Without it, or "
        "where it is not installed, plain statistics of the spectrum are used.",
    )


class BenchmarkForm(EncoderForm):
    field_order = ["features", "classifiers", "unscreened"]
    features = forms.MultipleChoiceField(
        label="Classify by",
        choices=orders.FEATURE_SETS.items(),
        initial=["av", "logmel", "av+logmel"],
        widget=forms.CheckboxSelectMultiple,
    )
    classifiers = forms.MultipleChoiceField(
        label="With",
        choices=orders.CLASSIFIERS.items(),
        initial=["svm"],
        widget=forms.CheckboxSelectMultiple,
    )
    unscreened = forms.BooleanField(label="Include excluded raters", required=False)


class AssistedForm(EncoderForm):
    format = forms.ChoiceField(choices=[(name, name) for name in formats.FORMATS])


class PredictionForm(forms.Form):
    predictor = forms.IntegerField(widget=forms.HiddenInput)
    audio = AudioFiles(help_text="Sound files of any length, or one zip file. They are not kept.")


class SearchForm(forms.Form):
    text = forms.CharField(required=False, max_length=200)
