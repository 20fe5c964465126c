"""What `pause`, `resume` and `stop` share."""

from typing import Any

from django.core.management import CommandParser

from analysis.errors import InputError
from hits.management.base import StudyCommand, columns
from hits.models import Launch
from hits.workflows.recruiting import launches, queries, standing, sweeps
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
            self.change(actor, launch, options)
        for offer in sweeps.due().filter(launch__in=chosen):
            if problem := sweeps.sweep(offer).problem:
                self.say(f"{problem} It may not know of this yet; the server will try again.")
            if offer.hold:
                self.say(f"Buying has stopped. {offer.hold_reason}")
        now = queries.launches_of(actor.study).filter(pk__in=[c.pk for c in chosen]).order_by("pk")
        rows = [
            {
                "platform": each.platform,
                "code": each.code,
                "state": each.state,
                "pending": each.is_paid and each.offer.pending,
            }
            for each in now
        ]
        lines = ([each.platform, each.code, standing.state_label(each).lower()] for each in now)
        self.result({"launches": rows}, columns(lines))

    def change(self, actor: Actor, launch: Launch, options: dict[str, Any]) -> None:
        launches.set_state(actor, launch, self.state)
