from typing import Any

from django.core.management import CommandParser

from hits.management.base import add_yes
from hits.management.states import StateCommand
from hits.models import Launch
from hits.workflows.recruiting import holds
from hits.workflows.studies.access import Actor


class Command(StateCommand):
    help = "Let raters start again after a pause, or go on after buying stopped by itself."
    state = Launch.State.ACTIVE

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_yes(parser)

    def change(self, actor: Actor, launch: Launch, options: dict[str, Any]) -> None:
        if not (launch.is_paid and launch.offer.hold):
            super().change(actor, launch, options)
            return
        proposal = holds.proposal(launch.offer)
        if not proposal.obstacle:
            question = f"Buying stopped by itself. {launch.offer.hold_reason} {proposal} Go on?"
            self.confirm(question, options["yes"])
        holds.go_on(actor, launch, proposal.limit)
