from decimal import Decimal
from typing import Any

from rest_framework import serializers

from analysis.scores import decode
from hits.workflows.recruiting import money


class Plain(serializers.Serializer[Any]):
    pass


class Money(serializers.DecimalField):
    """Dollars or pounds outside, cents or pence inside."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_digits=11, decimal_places=2, **options)

    def to_internal_value(self, data: Any) -> Any:
        return money.to_cents(super().to_internal_value(data))

    def to_representation(self, value: Any) -> Any:
        return super().to_representation(Decimal(value) / 100)


class ForEditors(serializers.CharField):
    """What identifies a rater or lets one in. A viewer gets null."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("help_text", "Null for viewers.")
        super().__init__(read_only=True, allow_null=True, **options)

    def to_representation(self, value: Any) -> Any:
        return str(value) if self.context["actor"].edits else None


class ByAction(serializers.DictField):
    """A rating's digits or a vector's values, by the name of their action. Null is unscored."""

    def to_representation(self, value: Any) -> dict[str, Any]:
        names = self.context["actor"].study.action_names
        values = decode(value) if isinstance(value, str) else value
        return super().to_representation(dict(zip(names, values, strict=True)))
