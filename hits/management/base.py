"""What all our commands share: a ready database, plain errors, progress and output."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from analysis.errors import InputError
from analysis.progress import Progress
from hits.workflows.operations import installation
from hits.workflows.results import writers
from hits.workflows.results.writers import Table
from hits.workflows.studies.access import Actor
from hits.workflows.studies.setup import find_study


class ActionvecCommand(BaseCommand):
    # Django's checks would load every page and the whole API first.
    requires_system_checks = []
    migrates = True
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--json", action="store_true", help="Print the result as JSON.")
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        self.as_json = options.get("json", False)
        try:
            installation.prepare(migrate=self.migrates)
            return super().execute(*args, **options)
        except BrokenPipeError:
            # The reader has had enough, as `head` does. Python would complain again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(1)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise CommandError(f"{place}{error.strerror or error}") from error
        except (InputError, OperationalError) as error:
            raise CommandError(error) from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None

    def say(self, message: str) -> None:
        """A message, which goes to standard error so that results can be piped."""
        self.stderr.write(message, style_func=str)

    def result(self, data: Any, text: str) -> None:
        self.stdout.write(json.dumps(data, indent=2, allow_nan=False) if self.as_json else text)

    def confirm(self, question: str, yes: bool) -> None:
        """Raise unless --yes was given, or someone at a terminal agrees."""
        if not yes and sys.stdin.isatty():
            self.say(f"{question} Type yes to go on.")
            yes = sys.stdin.readline().strip().lower() == "yes"
        if not yes:
            raise InputError(f"Nothing was done. {question} Answer yes, or add --yes.")

    def writer(self, output: Path | None) -> Callable[[Table | str], None]:
        """Check the output's name now, and return the function that writes there."""
        format = writers.format_of(output) if output else "csv"
        format = "json" if self.as_json and format == "csv" else format

        def write(content: Table | str) -> None:
            if output:
                writers.write(content, output, format)
            else:
                for chunk in writers.as_text(content, format):
                    self.stdout.write(chunk, ending="")

        return write

    @contextmanager
    def progress(self) -> Iterator[Progress]:
        """A bar for each step of the job, once that step has taken a moment."""
        from tqdm import tqdm

        bars: dict[str, Any] = {}

        def show(step: str, done: int, total: int) -> None:
            if step not in bars:
                close()
                pace = 0.1 if sys.stderr.isatty() else 5
                bars[step] = tqdm(desc=step, total=total, delay=0.5, mininterval=pace)
            bars[step].update(done - bars[step].n)

        def close() -> None:
            while bars:
                bars.popitem()[1].close()

        try:
            yield show
        finally:
            close()


class StudyCommand(ActionvecCommand):
    """A command whose first argument names a study. Subclasses define `run`."""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")

    def handle(self, *args: Any, study: str, **options: Any) -> None:
        found = find_study(study)
        if found.simulated:
            self.say(f"{found} is a demo or a rehearsal, and holds simulated raters.")
        self.run(Actor(found), **options)

    def run(self, actor: Actor, **options: Any) -> None:
        raise NotImplementedError


def add_yes(parser: CommandParser) -> None:
    parser.add_argument("--yes", action="store_true", help="Do not ask first.")


def add_output(parser: CommandParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="Its suffix chooses CSV, Parquet, NPZ or JSON. Default: standard output.",
    )


def columns(rows: Iterable[Sequence[object]]) -> str:
    """Rows as aligned text. Control characters in users' text must not reach the terminal."""
    cells = [["".join(filter(str.isprintable, str(cell))) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
