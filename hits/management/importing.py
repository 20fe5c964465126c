"""What the commands that import share."""

from collections.abc import Collection

from django.core.management import CommandParser

from hits.management.base import StudyCommand, columns
from hits.management.flags import add_flags
from hits.workflows.options import Options
from hits.workflows.studies.access import Actor
from hits.workflows.studies.importing.reports import Report, summary


class ImportCommand(StudyCommand):
    def add_options(
        self, parser: CommandParser, options: type[Options], but: str, roles: Collection[str]
    ) -> None:
        parser.add_argument(
            "--column",
            action="append",
            metavar="ROLE=NAME",
            help=f"The column that plays a role: {', '.join(roles)}. Can be repeated.",
        )
        add_flags(parser, options, but=[but, "column"])

    def report(self, noun: str, actor: Actor, done: Report) -> None:
        if done["columns"]:
            self.say(columns([["Columns:", ", ".join(map("=".join, done["columns"].items()))]]))
        if done["kept"]:
            self.say(columns([["Also kept:", ", ".join(done["kept"])]]))
        for warning in done["warnings"]:
            self.say(columns([[warning]]))
        text = f"{noun}: {summary(done)}."
        if done["import"] is None:
            rows = [["" if v is None else v for v in row] for row in done["rows"]]
            first = f"{columns(rows)}\n" if rows else ""
            text = f"{first}{text} This was a dry run, so nothing was stored."
        self.result(done, text)
        if done["import"]:
            self.say(f"To take this back: undo_import {actor.study} {done['import']}")
