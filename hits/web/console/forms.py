"""The forms that derive from no `Options` class. Their rules are in the workflows."""

import re
from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.core.files.base import ContentFile

from analysis.errors import InputError
from analysis.protocol import Action
from hits.models import Role, Study
from hits.web.console.option_forms import Money
from hits.workflows.recruiting import offers
from hits.workflows.studies.setup import NO_MEANING, QUESTION, RULES

USERNAME = forms.TextInput({"autocomplete": "username", "autocapitalize": "none"})
# The presets, by the names that `read_task` knows.
STARTS = {
    "paper": "20 actions (Elizalde et al., 2021)",
    "causal-properties": "Causal properties (Heller and Smith, 2022)",
    "soundscape": "Soundscape sliders (ISO/TS 12913-2)",
}


class Actions(forms.CharField):
    """One action a line, with its meaning after a colon or a tab.

    A name that holds a colon itself stands in quotation marks, as it would in a CSV file. A
    pasted table with a header is read just as its file would be.
    """

    LINE = re.compile(r'\s*(?:"((?:[^"]|"")*)"|([^:\t]*)) *(?:[:\t](.*))?')
    HEADER = re.compile(r'(?i)"?(name|actions?|action name)"?\s*([,;\t|].*)?')

    def __init__(self) -> None:
        super().__init__(
            widget=forms.Textarea({"rows": 12}),
            help_text="One a line, with its meaning for raters after a colon. A name alone keeps "
            f"the meaning that it has; write {NO_MEANING} for none.",
        )

    def prepare_value(self, value: Any) -> str:
        if isinstance(value, list):
            return "\n".join(self._line(Action(**action)) for action in value)
        return value

    def clean(self, value: Any) -> list[Action]:
        lines = super().clean(self.prepare_value(value)).splitlines()
        if self.HEADER.fullmatch(lines[0]):
            from analysis.tables import read_actions

            try:
                table: Any = ContentFile("\n".join(lines).encode(), "The table")
                return read_actions(table)
            except InputError as error:
                raise forms.ValidationError(str(error)) from None
        return self.from_lines(lines)

    def from_lines(self, lines: list[str]) -> list[Action]:
        found = [self.LINE.fullmatch(line) for line in lines if line.strip()]
        return [Action(m[2] or (m[1] or "").replace('""', '"'), m[3] or "") for m in found if m]

    def _line(self, action: Action) -> str:
        quoted = '"{}"'.format(action.name.replace('"', '""'))
        name = quoted if re.search('^"|:', action.name) else action.name
        return f"{name}: {action.meaning}" if action.meaning else name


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
    start = forms.ChoiceField(
        label="Task to start from",
        choices=STARTS,
        initial="paper",
        required=False,
        widget=forms.RadioSelect,
    )
    field_order = ["name", "start"]

    class Meta:
        model = Study
        fields = ["name", "raters_per_clip", "clips_per_assignment", "extra_checks"]


class NameForm(forms.Form):
    name = Study._meta.get_field("name").formfield(label="New name")


class CopyForm(NameForm):
    actions = Actions()

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data, initial={"name": f"{study.name[:78]}-2", "actions": study.actions})
        if not study.task.is_one_grid:  # Any other task is changed in its editor, afterwards.
            del self.fields["actions"]


class RulesForm(forms.ModelForm):
    prompt = forms.CharField(max_length=300, widget=forms.Textarea({"rows": 2}))
    actions = Actions()

    class Meta:
        model = Study
        fields = [name for name in RULES if name not in QUESTION]
        widgets = {"consent": forms.Textarea({"rows": 8})}

    def __init__(self, *args: Any, **how: Any) -> None:
        super().__init__(*args, **how)
        if not self.instance.task.is_one_grid:
            del self.fields["prompt"], self.fields["actions"]
        if not self.instance.task.suits_rest_zero:
            del self.fields["allow_rest_zero"]

    def clean_consent(self) -> str:
        return self.cleaned_data["consent"].replace("\r\n", "\n")

    def clean_prompt(self) -> str:
        return " ".join(self.cleaned_data["prompt"].split())


class MemberForm(forms.Form):
    username = forms.CharField(label="Account name", max_length=150)
    role = forms.ChoiceField(choices=Role.choices)
    was = forms.CharField(widget=forms.HiddenInput, required=False)


class BudgetForm(forms.Form):
    budget = Money(help_text=offers.BUDGET)


class GoOnForm(forms.Form):
    limit = forms.IntegerField(min_value=0, required=False)


class ConfirmForm(BudgetForm):
    reward = forms.IntegerField(widget=forms.HiddenInput)
    total = forms.IntegerField(widget=forms.HiddenInput, required=False)
    agreed = forms.BooleanField(label="I understand that this spends real money, up to the budget")
