from decimal import Decimal
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from analysis.tasks.scales import dimensions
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


class Vector(serializers.DictField):
    """A vector's values, by the name of their item or choice. Null is unscored."""

    child = serializers.FloatField(allow_null=True)

    def to_representation(self, value: Any) -> dict[str, Any]:
        names = [each.name for each in dimensions(self.context["actor"].study.task.columns)]
        return super().to_representation(dict(zip(names, value, strict=True)))


@extend_schema_field(
    {
        "type": "object",
        "additionalProperties": {
            "anyOf": [{"type": "integer", "nullable": True}, {"type": "string"}]
        },
    }
)
class Answers(serializers.DictField):
    """A rating's scores and choices, by the name of their item or block. Null is unscored."""

    def to_representation(self, value: Any) -> dict[str, Any]:
        return self.context["actor"].study.task.decode(value)
