"""Request bodies, derived from `Options` classes."""

from typing import Any

from rest_framework import serializers

from hits.api.serializers.fields import Money, Plain
from hits.workflows.options import Cents, Option, Options, declared

FIELDS = {
    bool: serializers.BooleanField,
    int: serializers.IntegerField,
    float: serializers.FloatField,
    Cents: Money,
}
# The OpenAPI document needs each name to mean one class.
_serializers: dict[type, type[Plain]] = {}


def serializer_for(options: type[Options]) -> type[Plain]:
    if options not in _serializers:
        fields = {each.name: _field(each) for each in declared(options, remote=True)}
        _serializers[options] = type(f"{options.__name__}Serializer", (Plain,), fields)
    return _serializers[options]


def _field(option: Option) -> Any:
    how: dict[str, Any] = {"help_text": option.help or option.label, "required": option.required}
    if option.upload == "audio":
        return serializers.ListField(child=serializers.FileField(), allow_empty=False, **how)
    if option.upload:
        return serializers.FileField(**how)
    if not option.required:
        how |= {"default": option.default, "allow_null": option.default is None}
    if option.type is tuple:
        one = serializers.ChoiceField([*option.choices]) if option.choices else None
        return serializers.ListField(child=one or serializers.CharField(), **how)
    if option.choices:
        return serializers.ChoiceField([*option.choices], allow_blank=option.default == "", **how)
    if option.type is str:
        return serializers.CharField(allow_blank=not option.required, **how)
    if option.limits:
        how["min_value"], how["max_value"] = option.limits
    return FIELDS[option.type](**how)
