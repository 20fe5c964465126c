"""Declaring an action's options once. Forms, serializers and command flags all derive from this."""

from collections.abc import Iterable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import (
    Any,
    Literal,
    NamedTuple,
    NewType,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

from analysis.errors import InputError

Cents = NewType("Cents", int)
"""Cents or pence, which people type and read as dollars or pounds."""


class Option(NamedTuple):
    name: str
    type: Any  # bool, int, float, str, Cents, Path or tuple (of strings)
    default: Any
    help: str = ""
    label: str = ""
    choices: Mapping[str, str] = {}  # each value's label
    limits: tuple[float, float] | None = None  # of a number, or of a text's length
    flag: str = ""  # on the command line, where that is not the option's name
    upload: Literal["", "table", "audio"] = ""  # what a browser or script sends for a path
    command_only: bool = False  # it names something on the server, which no request may do

    @property
    def required(self) -> bool:
        return self.default is MISSING

    def check(self, value: Any) -> None:
        if self.choices and self.type is str and value not in self.choices:
            raise InputError(f"{self.label} must be {' or '.join(self.choices)}.")
        if self.limits:
            (low, high), is_text = self.limits, self.type is str
            if not low <= (len(value) if is_text else value) <= high:
                unit = " characters long" if is_text else ""
                raise InputError(f"{self.label} must be from {low:,} to {high:,}{unit}.")


def option(default: Any = MISSING, help: str = "", choices: Iterable[str] = (), **more: Any) -> Any:
    """A field of an `Options` class. The keywords are those of `Option`."""
    labels = dict(choices) if isinstance(choices, Mapping) else {name: name for name in choices}
    return field(default=default, metadata={"help": help, "choices": labels, **more})


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclass(frozen=True)
class Options:
    """Each subclass is a frozen dataclass of `option` fields, and always within their limits."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    def __post_init__(self) -> None:
        for each in declared(type(self)):
            if (value := getattr(self, each.name)) != each.default:
                each.check(value)


def declared(options: type[Options], *, remote: bool = False) -> list[Option]:
    """All the options or, with `remote`, those that a request may give."""
    hints, found = get_type_hints(options), []
    for each in fields(options):
        hint = hints[each.name]
        if type(None) in get_args(hint):
            hint = get_args(hint)[0]
        about = {"label": each.name.replace("_", " ").capitalize(), **each.metadata}
        found.append(Option(each.name, get_origin(hint) or hint, each.default, **about))
    return [each for each in found if not (remote and each.command_only)]
