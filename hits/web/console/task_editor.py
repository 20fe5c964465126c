"""The task's editor: its forms together, and which of their fields a problem belongs to."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.text import capfirst
from msgspec import to_builtins

from analysis.errors import InputError
from analysis.tasks import Task
from analysis.tasks.checking import TaskError, check_task
from analysis.tasks.files import BESIDE
from hits.web.console.task_forms import (
    BlockForm,
    Items,
    Lines,
    QuestionForm,
    RepeatsForm,
    WordsForm,
)
from hits.workflows.studies.task_editing import ASKED, parts_of

# How a problem names a block or a question, and one of its keys.
PART = r"(blocks|questions)\[(\d+)\](?:\.(\w+)(?:\[\d+\])?)?"
LISTS: dict[str, Any] = {"blocks": BlockForm, "questions": QuestionForm}
FORMSETS = {
    name: forms.formset_factory(form, extra=0, max_num=50, absolute_max=50)
    for name, form in LISTS.items()
}


class Editor:
    """All the forms. A page on which what is asked was locked sends only the words."""

    def __init__(self, parts: Mapping[str, Any], data: Any = None) -> None:
        self.parts = parts
        asked = data if data and "repeats" in data else None
        own_texts = Task(blocks=parts["blocks"]).own_texts
        self.words = WordsForm(data, initial=WordsForm.values_of(parts), own_texts=own_texts)
        self.repeats = RepeatsForm(asked, initial=dict(parts))
        self.lists = {
            name: FORMSETS[name](asked, prefix=name)
            if asked
            else self._unsent(name, [form.values_of(part) for part in parts[name]])
            for name, form in LISTS.items()
        }
        for formset in self.lists.values():
            for form in formset:
                form.empty_permitted = False
        self.focus = ""

    def read(self) -> dict[str, Any] | None:
        """The parts as they were sent, or None if a field is wrong."""
        asked = [self.repeats, *self.lists.values()] if self.repeats.is_bound else []
        if not all(each.is_valid() for each in [self.words, *asked]):
            return None
        data = self.words.as_data()
        if asked:
            data |= self.repeats.cleaned_data
            data |= {name: [form.as_data() for form in self.lists[name]] for name in LISTS}
        else:
            data |= {name: to_builtins(self.parts[name]) for name in ASKED}
        try:
            return parts_of(check_task(data), {n: self.words.cleaned_data[n] for n in BESIDE})
        except TaskError as error:
            for key, cause in error.problems:
                self._blame(key, cause)
        except InputError as error:
            self.words.add_error(None, str(error))
        return None

    def problems(self) -> list[tuple[str, str]]:
        """Each error in words that name its field, with that field's ID."""
        places: list[tuple[str, forms.Form]] = [("", self.words), ("", self.repeats)]
        for name, formset in self.lists.items():
            places += [(f"{_called(name, at)}, ", form) for at, form in enumerate(formset)]
        found = [(str(error), "") for error in self.words.non_field_errors()]
        for place, form in places:
            for field in form:
                found += [(f"{place}{field.label}: {e}", field.auto_id) for e in field.errors]
        return found

    def rearrange(self, order: str) -> None:
        """Do what a button such as "up blocks 2" says, keeping whatever has been typed."""
        if not (found := re.fullmatch(r"(add|remove|up|down) (blocks|questions) (\d\d?)", order)):
            return
        verb, changed, at = found[1], found[2], int(found[3])
        for name, formset in self.lists.items():
            rows = [{field.name: field.value() for field in form} for form in formset]
            if name == changed:
                moved = [LISTS[name].values_of(LISTS[name].NEW)]
                if verb != "add":
                    moved, rows[at : at + 1] = rows[at : at + 1], []
                at = max(at + {"up": -1, "down": 1}.get(verb, 0), 0)
                rows[at:at] = [] if verb == "remove" else moved
                self.focus = f"{name}-{min(at, len(rows) - 1)}"
            self.lists[name] = self._unsent(name, rows)

    def _unsent(self, name: str, rows: list[dict[str, Any]]) -> Any:
        return FORMSETS[name](initial=rows, prefix=name)

    def _blame(self, key: str, cause: str) -> None:
        """Put a problem with a key, such as blocks[1].items[0].name, on the field that holds it."""
        cause = re.sub(PART, lambda at: _called(at[1], int(at[2])).lower(), cause)
        form: Any = self.words
        field = key.partition("[")[0]
        if part := re.match(PART, key):
            form = self.lists[part[1]][int(part[2])]
            field = form.field_for(part[3] or "")
        elif key == "repeats":
            form = self.repeats
        if field not in form.fields:
            cause = f"{field}: {cause}"
        elif isinstance(form.fields[field], Lines | Items) and (
            line := re.search(rf"{field}\[(\d+)\]", key)
        ):
            cause = f"line {int(line[1]) + 1}: {cause}"
        form.add_error(field if field in form.fields else None, f"{capfirst(cause)}.")


def _called(name: str, at: int) -> str:
    return f"{name.removesuffix('s').capitalize()} {at + 1}"
