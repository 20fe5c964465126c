"""Uploading clips and ratings: the preview, storing it, and undoing an import."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from analysis.tables.metadata import METADATA_ROLES
from hits.models import Job, Role
from hits.web.console.base import READ, WRITE, Request, cleaned, page_of, show, study_view, to_job
from hits.web.console.option_forms import form_for
from hits.workflows.jobs import orders
from hits.workflows.jobs.registry import KINDS
from hits.workflows.studies import importing
from hits.workflows.studies.access import Actor

ROLES = {
    "clips": METADATA_ROLES,
    "ratings": ("filename", "rater", "status", "group", "item", "score"),
}
LABELS = {"filename": "File name", "category": "Class", "target": "Class number"}
LABELS |= {"source": "Recording", "item": "Action (long tables)", "score": "Score (long tables)"}


class SettingsForm(forms.Form):
    """The roles of a previewed table's columns, and the import's other options."""

    def __init__(self, job: Job, data: Any = None) -> None:
        super().__init__(data)
        self.job, understood = job, job.result
        header = [name for name in dict.fromkeys(understood.get("header", [])) if name]
        taken = job.study.action_names if job.kind == "ratings" else []
        self.roles = [role for role in ROLES[job.kind] if header and role not in taken]
        is_wide = job.kind == "ratings" and header and "item" not in understood["columns"]
        self.actions = job.study.action_names if is_wide else []
        choices = [("", "None"), *((name, name) for name in header)]
        for number, role in enumerate([*self.roles, *self.actions]):
            is_action = number >= len(self.roles)
            found = understood["columns"].get(role, role if is_action else "")
            self.fields[f"role_{number}"] = forms.ChoiceField(
                choices=choices,
                required=False,
                initial=found if found in header else "",
                label=role if is_action else LABELS.get(role, role.capitalize()),
            )

        options = form_for(KINDS[job.kind].options)().fields
        self.options = [name for name in options if _is_setting(job, name)]
        for name in self.options:
            self.fields[name] = field = options[name]
            field.initial = job.options[name]
            field.help_text = f"{field.help_text} --{name.replace('_', '-')}"
        if "metadata_inside" in self.options:
            tables = understood.get("tables") or [job.options["metadata_inside"]]
            self.fields["metadata_inside"] = forms.ChoiceField(
                choices=[("", "None"), *((name, name) for name in tables)],
                required=False,
                initial=job.options["metadata_inside"],
                label=options["metadata_inside"].label,
            )

    def role_fields(self) -> list[forms.BoundField]:
        return list(self)[: len(self.roles)]

    def action_fields(self) -> list[forms.BoundField]:
        return list(self)[len(self.roles) :][: len(self.actions)]

    def option_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.options]

    def needs_options(self) -> bool:
        """Whether they are shown at once: after a refusal, or if one is set or on offer."""
        is_set = any(self.job.options[name] for name in self.options)
        return bool(is_set or self.job.error or "metadata_inside" in self.options)

    def chosen(self) -> dict[str, Any]:
        """The options. A role that was not touched is left to the reader."""
        data = cleaned(self)
        columns = dict(choice.partition("=")[::2] for choice in self.job.options["column"])
        for number, role in enumerate([*self.roles, *self.actions]):
            if f"role_{number}" in self.changed_data:
                columns[role] = data[f"role_{number}"]
        if "metadata_inside" in self.changed_data:
            columns = {}
        return {name: data[name] for name in self.options} | {
            "column": [f"{role}={name}" for role, name in columns.items()]
        }


def _is_setting(job: Job, name: str) -> bool:
    if name == "metadata_inside":
        return bool(job.result.get("tables") or job.options[name])
    if name == "add_columns":
        return job.study.clips.filter(imported_by=None).exists()
    has_table = job.kind == "ratings" or job.result.get("header")
    return bool(has_table) and name not in ("dry_run", "column", "audio", "metadata", "file")


def first_step(name: str, *fields: str) -> forms.Form:
    """The files alone. Every other option is chosen in the preview."""
    form = form_for(KINDS[name].options)()
    form.fields = {field: form.fields[field] for field in fields}
    return form


@study_view(Role.EDITOR, *READ)
def uploads(request: Request, actor: Actor) -> HttpResponse:
    jobs = orders.listed(actor, "uploads")[:50]
    return show(
        request,
        actor,
        "uploads",
        clips_form=first_step("clips", "audio", "metadata"),
        ratings_form=first_step("ratings", "file", "lab"),
        waiting=[job for job in jobs if job.under_way or orders.is_preview(job)],
        page=page_of(request, importing.list_imports(actor), 20),
    )


@study_view(Role.EDITOR, *WRITE)
def settle(request: Request, actor: Actor, pk: int) -> HttpResponse:
    """Store a preview, make it again with other settings, or discard it."""
    job = orders.visible(actor).get(pk=pk, kind__in=ROLES)
    if not orders.is_preview(job):  # a second click
        return to_job(job)
    if "discard" in request.POST:
        orders.discard(actor, job)
        return redirect("uploads", actor.study.name)
    form = SettingsForm(job, request.POST)
    store = "store" in request.POST and not form.has_changed()
    if "store" in request.POST and not store:
        messages.warning(
            request, "The settings changed, so nothing was stored. Check this preview."
        )
    return to_job(orders.order_again(actor, job, **form.chosen(), dry_run=not store))


@study_view(Role.EDITOR, *READ, *WRITE)
def undo(request: Request, actor: Actor, pk: int) -> HttpResponse:
    record = importing.list_imports(actor).get(pk=pk)
    if not record.undone_at and request.method in READ:
        foreseen = importing.undo_import(actor, pk, dry_run=True)
        return show(
            request, actor, "undo_import", record=record, undoing=foreseen, section="uploads"
        )
    if not record.undone_at:
        importing.undo_import(actor, pk)
    messages.success(request, f"Import {pk} is undone.")
    return redirect("uploads", actor.study.name)
