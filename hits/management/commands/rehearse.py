from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand, columns
from hits.management.flags import add_flags, read_flags
from hits.workflows.recruiting import money
from hits.workflows.simulation.rehearsals import Rehearsal, rehearse
from hits.workflows.studies.access import Actor

LINES = {
    "Copy": "{study}",
    "Clips complete": "{clips_complete:,} of {clips:,}",
    "Simulated raters": "{raters:,} finished, {left:,} left",
    "Careless excluded": "{careless_excluded:,} of {careless:,}",
    "Honest excluded": "{honest_excluded:,} of {honest:,}",
    "Paid": "{paid:,}, of whom {paid_for_no_work:,} found no work",
    "Not paid": "{rejected:,} rejected, {held:,} held for your decision",
    "Ledger": "{paid_twice} paid twice, {honest_unpaid} honest but unpaid",
    "Calls that failed": "{failed_calls:,} of {calls:,}",
}


class Command(StudyCommand):
    help = "Run a copy of a study on a local sandbox, with a simulated crowd."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_flags(parser, Rehearsal)

    def run(self, actor: Actor, **options: Any) -> None:
        with self.progress() as progress:
            found = rehearse(actor, read_flags(Rehearsal, options), progress)
        cost, most, cap = (
            money.show(cents, found["currency"])
            for cents in (found["cost"], found["most_cost"], found["budget"])
        )
        if_held = f", or {most} if you pay those held" if found["held"] else ""
        honest = found["raters"] - found["careless"]
        lines = [(name, text.format(**found, honest=honest)) for name, text in LINES.items()]
        lines.append(("Simulated cost", f"{cost}{if_held}; the cap was {cap}"))
        self.result(found, columns(lines))
