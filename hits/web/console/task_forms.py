"""The forms of the task's editor. They only translate: `check_task` decides what a task may be."""

from collections.abc import Iterator, Mapping
from typing import Any

from django import forms

from analysis.protocol import Action
from analysis.tasks import Block, Question
from analysis.tasks.texts import SECTIONS, TEXTS
from hits.models import Study
from hits.web.console.forms import Actions

SECTION_TITLES = {
    "frame": "Around the page",
    "introduction": "Before the sounds",
    "form": "The rating form",
    "checks": "Checks and practice",
    "progress": "The player, headings and reminders",
    "endings": "Endings",
    "refusals": "Why someone cannot go on",
    "recruiting": "Recruiting platforms",
}


class Lines(forms.CharField):
    def __init__(self, **how: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 3, "dir": "auto"}), **how)

    def clean(self, value: Any) -> list[str]:
        return [line for line in super().clean(value).splitlines() if line.strip()]


class Items(Actions):
    def __init__(self) -> None:
        super().__init__()
        self.required = False
        self.widget = forms.Textarea({"rows": 3, "dir": "auto"})
        self.help_text = "One a line. A meaning for raters may follow a colon."

    def clean(self, value: Any) -> list[Action]:
        lines = forms.CharField.clean(self, value).splitlines()
        # An item may be called "action", so only a header of several columns marks a table.
        is_table = lines and (header := self.HEADER.fullmatch(lines[0])) and header[2]
        return super().clean(value) if is_table else self.from_lines(lines)


def words(label: str, help_text: str = "", rows: int = 0, required: bool = False) -> forms.Field:
    how = {"dir": "auto"}
    widget = forms.Textarea(how | {"rows": rows}) if rows else forms.TextInput(how)
    return forms.CharField(label=label, help_text=help_text, widget=widget, required=required)


def one_of(label: str, **choices: str) -> forms.Field:
    return forms.ChoiceField(label=label, choices=choices, widget=forms.RadioSelect)


class PartForm(forms.Form):
    """What a block and a question share: either two ends or a list of choices."""

    ENDS = ""  # the key of those ends

    name = words("Name", "For the exports. Raters never see it.", required=True)
    prompt = words("Prompt", required=True)
    low = forms.IntegerField(label="From", required=False)
    high = forms.IntegerField(label="To", required=False)
    choices = Lines(help_text="One a line.")

    def clean(self) -> None:
        for name in ("low", "high"):
            if (
                self.cleaned_data.get("kind") == "numbers"
                and self.cleaned_data.get(name, 0) is None
            ):
                self.add_error(name, "Give a whole number.")

    def as_data(self) -> dict[str, Any]:
        given = self.cleaned_data
        data = {"name": given["name"], "prompt": given["prompt"]}
        if given["kind"] == "numbers":
            return data | {self.ENDS: [given["low"], given["high"]]}
        return data | {"choices": given["choices"]}

    @classmethod
    def values_of(cls, part: Any) -> dict[str, Any]:
        low, high = getattr(part, cls.ENDS) or (None, None)
        return {
            "name": part.name,
            "prompt": part.prompt,
            "kind": "choices" if part.choices else "numbers",
            "low": low,
            "high": high,
            "choices": "\n".join(part.choices),
        }

    def field_for(self, key: str) -> str:
        """The field that holds one of the part's keys or, given none, its way of answering."""
        if key in self.fields:
            return key
        return "low" if self.cleaned_data.get("kind") == "numbers" else "choices"


class QuestionForm(PartForm):
    ENDS = "range"
    NEW = Question(name="", prompt="")

    kind = one_of("Answer", numbers="A whole number", choices="One choice from a list")


class BlockForm(PartForm):
    ENDS = "scale"
    NEW = Block(name="", prompt="", scale=(1, 5))

    kind = one_of("Answer", numbers="Items on a scale", choices="One choice from a list")
    labels = Lines(help_text="One a line, from the lowest. They are spread evenly over the scale.")
    items = Items()
    shuffle = forms.BooleanField(label="Shuffle the order for each rater", required=False)

    def as_data(self) -> dict[str, Any]:
        given = self.cleaned_data
        data = super().as_data() | {"shuffle": given["shuffle"]}
        if "scale" in data:
            data |= {"labels": given["labels"], "items": [i._asdict() for i in given["items"]]}
        return data

    @classmethod
    def values_of(cls, part: Any) -> dict[str, Any]:
        return super().values_of(part) | {
            "labels": "\n".join(part.labels),
            "items": [{"name": item.name, "meaning": item.meaning} for item in part.items],
            "shuffle": part.shuffle,
        }


class WordsForm(forms.Form):
    title = Study._meta.get_field("title").formfield(widget=forms.TextInput({"dir": "auto"}))
    consent = Study._meta.get_field("consent").formfield(widget=forms.Textarea({"dir": "auto"}))
    conditions = one_of(
        "Who may take part",
        paper="The paper's listeners: fluent English, 18 to 60, headphones, normal hearing",
        own="Whoever confirms statements of my own",
    )
    eligibility = Lines(label="Statements", help_text="One a line. With none, anyone may.")
    instructions = words("Instructions", "Leave this empty for three short steps.", rows=3)
    closing = words("Closing text", "Shown to those who finish.", rows=3)
    language = words("Language", "Its code, such as de or pt-BR.", required=True)
    direction = one_of("Direction", ltr="Left to right", rtl="Right to left")

    def __init__(self, *args: Any, own_texts: Mapping[str, str], **how: Any) -> None:
        super().__init__(*args, **how)
        for key in TEXTS:
            self.fields[f"texts.{key}"] = words(own_texts[key])

    def clean_consent(self) -> str:
        return self.cleaned_data["consent"].replace("\r\n", "\n")

    def sections(self) -> Iterator[tuple[str, list[forms.BoundField], bool]]:
        """The catalogue's fields, and whether any has an error."""
        for name, keys in SECTIONS.items():
            fields = [self[f"texts.{key}"] for key in keys]
            yield SECTION_TITLES[name], fields, any(field.errors for field in fields)

    def as_data(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {n: given[n] for n in ("instructions", "closing", "language", "direction")} | {
            "eligibility": given["eligibility"] if given["conditions"] == "own" else None,
            "texts": {key: given[f"texts.{key}"] for key in TEXTS if given[f"texts.{key}"]},
        }

    @staticmethod
    def values_of(parts: Mapping[str, Any]) -> dict[str, Any]:
        return {
            **parts,
            **{f"texts.{key}": text for key, text in parts["texts"].items()},
            "conditions": "paper" if parts["eligibility"] is None else "own",
            "eligibility": "\n".join(parts["eligibility"] or ()),
        }


class RepeatsForm(forms.Form):
    repeats = forms.IntegerField(
        label="Repeated clips",
        help_text="So many clips of each assignment come again at its end, for test-retest "
        "reliability.",
    )
