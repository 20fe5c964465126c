"""What `pause`, `resume` and `stop` share."""

from typing import Any

from django.core.management import CommandParser

from analysis.errors import InputError
from hits.management.base import StudyCommand, columns
from hits.models import Launch
from hits.workflows.recruiting import launches, sweeps
from hits.workflows.studies.access import Actor


class StateCommand(StudyCommand):
    state: Launch.State

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "launch",
            nargs="?",
            metavar="LAUNCH",
            help="A platform or a code. Default: all of them.",
        )

    def run(self, actor: Actor, **options: Any) -> None:
        chosen = [
            launch
            for launch in actor.study.launches.exclude(state=Launch.State.STOPPED).order_by("pk")
            if options["launch"] in (None, launch.platform, launch.code)
        ]
        if not chosen:
            raise InputError(f"{actor.study} has no such launch that is active or paused.")
        for launch in chosen:
            launches.set_state(actor, launch, self.state)
        for offer in sweeps.due().filter(launch__in=chosen):
            if problem := sweeps.sweep(offer).problem:
                self.say(f"{problem} It may not know of this yet; the server will try again.")
        rows = [{"platform": c.platform, "code": c.code, "state": c.state} for c in chosen]
        self.result({"launches": rows}, columns(list(row.values()) for row in rows))
