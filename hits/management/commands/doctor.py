from typing import Any

from django.core.management import CommandError, CommandParser

from hits.management.base import ActionvecCommand, columns
from hits.management.flags import add_flags, read_flags
from hits.models import Study
from hits.workflows.recruiting import readiness
from hits.workflows.studies.setup import find_study

MOST_STUDIES = 5


class Command(ActionvecCommand):
    help = "Try what a rater will meet, and say what to do about each failure."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", nargs="?", metavar="STUDY", help="Default: the newest few.")
        add_flags(parser, readiness.Examination)

    def handle(self, *args: Any, study: str | None, **options: Any) -> None:
        real = Study.objects.filter(simulated=False).order_by("-pk")
        studies = [find_study(study)] if study else list(real[:MOST_STUDIES])
        found = readiness.examine(studies, read_flags(readiness.Examination, options))
        rows = [(each["level"], each["check"], each["text"]) for each in found["checks"]]
        self.result(found, columns(rows))
        if not found["ready"]:
            raise CommandError("This is not ready for raters. The failed checks say what to do.")
