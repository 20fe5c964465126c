"""The entry point of `actionvec` and `manage.py`."""

import io
import os
import sys

import django
from django.core import management
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError

from analysis.errors import InputError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # A piped export is UTF-8 in any locale.
    os.environ["DJANGO_SETTINGS_MODULE"] = "annotation_site.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(f"actionvec: {error}")
    match sys.argv[1:]:
        case [] | ["help" | "--help" | "-h"]:
            print(overview())
        case ["version" | "--version"]:
            from importlib.metadata import version

            print(version("actionvec"))
        case arguments:
            if arguments[0] != "check" and management.get_commands().get(arguments[0]) != "hits":
                prepare_for_django(arguments)
            management.execute_from_command_line(["actionvec", *arguments])


def prepare_for_django(arguments: list[str]) -> None:
    """Django's own commands get the guards that ours have, and `migrate` keeps a copy first."""
    from hits.workflows.operations import installation

    try:
        installation.prepare(migrate=arguments == ["migrate"])
    except (InputError, OperationalError) as error:
        sys.exit(f"actionvec: {error}")


def overview() -> str:
    """Our own commands, which Django's listing would bury among its own."""
    lines = [
        f"  {name:<17}{management.load_command_class(app, name).help.splitlines()[0]}"
        for name, app in sorted(management.get_commands().items())
        if app == "hits"
    ]
    return "\n".join(
        ["usage: actionvec COMMAND [options]", "", *lines, "", "Each command takes --help."]
    )
