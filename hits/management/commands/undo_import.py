from typing import Any

from django.core.management import CommandParser

from analysis.errors import InputError
from hits.management.base import StudyCommand, add_yes, columns
from hits.workflows.studies.access import Actor
from hits.workflows.studies.importing import list_imports, undo_import
from hits.workflows.studies.importing.reports import counts_of, summary


class Command(StudyCommand):
    help = "Leave the study as if an import had not happened. Without ID, list the imports."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("number", nargs="?", type=int, metavar="ID")
        parser.add_argument("--dry-run", action="store_true", help="Only say what would change.")
        add_yes(parser)

    def run(self, actor: Actor, **options: Any) -> None:
        number = options["number"]
        if number is None:
            return self.list_imports(actor)
        if not list_imports(actor).filter(pk=number).exists():
            raise InputError(
                f"{actor.study} has no import {number}. Leave the ID out to list them."
            )
        if not (options["dry_run"] or options["yes"]):
            foreseen = " ".join(undo_import(actor, number, dry_run=True)["consequences"])
            self.confirm(f"{foreseen} Undo import {number}?", yes=False)
        done = undo_import(actor, number, dry_run=options["dry_run"])
        end = "This was a dry run." if options["dry_run"] else f"Undid import {number}."
        return self.result(done, "\n".join([*done["consequences"], end]))

    def list_imports(self, actor: Actor) -> None:
        imports = list_imports(actor).filter(undone_at=None)
        data = [{"import": i.pk, "kind": i.kind, "name": i.name, **counts_of(i)} for i in imports]
        rows = [
            (
                i.pk,
                f"{i.made_at:%Y-%m-%d %H:%M}",
                "lab " * i.lab + i.kind,
                i.name,
                summary(counts_of(i)),
            )
            for i in imports
        ]
        self.result(data, columns(rows) or f"{actor.study} has no import to undo.")
