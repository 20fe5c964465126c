"""Forms, derived from `Options` classes."""

from typing import Any

from django import forms

from analysis.errors import InputError
from hits.workflows.options import Cents, Option, Options, declared
from hits.workflows.recruiting import money

TABLES = ".csv,.tsv,.txt,.xlsx,.json,.jsonl,.ndjson,.zip"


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


class OptionsForm(forms.Form):
    def clean(self) -> dict[str, Any]:
        """What is left empty takes its default."""
        return {k: v for k, v in self.cleaned_data.items() if v not in forms.Field.empty_values}


FIELDS = {int: forms.IntegerField, float: forms.FloatField, str: forms.CharField, Cents: Money}


def form_for(options: type[Options]) -> type[OptionsForm]:
    fields = {each.name: _field(each) for each in declared(options, remote=True)}
    return type(f"{options.__name__}Form", (OptionsForm,), fields)


def _field(option: Option) -> forms.Field:
    how: dict[str, Any] = {"label": option.label, "help_text": option.help}
    how |= {"required": option.required, "initial": None if option.required else option.default}
    if option.upload == "audio":
        how["help_text"] += " Choose several, or one zip file."
        return forms.Field(widget=SeveralFiles, **how)
    if option.upload:
        return forms.FileField(widget=forms.FileInput({"accept": TABLES}), **how)
    if option.type is bool:
        return forms.BooleanField(**how)
    if option.type is tuple:
        how["widget"] = forms.CheckboxSelectMultiple
        return (
            forms.MultipleChoiceField(choices=option.choices, **how)
            if option.choices
            else forms.Field(**how)
        )
    if option.choices:
        return forms.ChoiceField(choices=option.choices, **how)
    if option.limits and option.type is not str:
        how["min_value"], how["max_value"] = option.limits
    return FIELDS[option.type](**how)
