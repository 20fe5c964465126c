from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand, columns
from hits.management.terms import add_term_arguments, amount, chosen_terms
from hits.models import Study
from hits.platforms import PLATFORMS
from hits.workflows.recruiting import money

SHARES = {
    "careless": "The share of raters who are careless. Default: 0.15.",
    "leaving": "The share who leave halfway. Default: 0.2.",
    "failing": "The share of calls to the platform that fail. Default: 0.1.",
}


class Command(StudyCommand):
    help = "Run a copy of a study on a local sandbox, with a simulated crowd."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("platform", type=str.lower, choices=PLATFORMS)
        for name, text in SHARES.items():
            parser.add_argument(f"--{name}", type=float, metavar="SHARE", help=text)
        parser.add_argument("--seed", type=int, default=0, metavar="N")
        add_term_arguments(parser)

    def run(self, study: Study, **options: Any) -> None:
        from hits.workflows.simulation.rehearsals import rehearse

        shares = {name: options[name] for name in SHARES if options[name] is not None}
        with self.progress() as progress:
            found = rehearse(
                study,
                options["platform"],
                seed=abs(options["seed"]),
                budget=amount(options["budget"]),
                progress=progress,
                **shares,
                **chosen_terms(options),
            )

        def show(cents: int) -> str:
            return money.show(cents, found.currency)

        if_held = f", or {show(found.most_cost)} if you pay those held" if found.held else ""
        lines = [
            ("Copy", found.study),
            ("Clips complete", f"{found.clips_complete:,} of {found.clips:,}"),
            ("Simulated raters", f"{found.raters:,} finished, {found.left:,} left"),
            ("Careless excluded", f"{found.careless_excluded:,} of {found.careless:,}"),
            ("Honest excluded", f"{found.honest_excluded:,} of {found.raters - found.careless:,}"),
            ("Paid", f"{found.paid:,}, of whom {found.paid_for_no_work:,} found no work"),
            ("Not paid", f"{found.rejected:,} rejected, {found.held:,} held for your decision"),
            ("Ledger", f"{found.paid_twice} paid twice, {found.honest_unpaid} honest but unpaid"),
            ("PlatformSession that failed", f"{found.failed_calls:,} of {found.calls:,}"),
            ("Simulated cost", f"{show(found.cost)}{if_held}; the cap was {show(found.budget)}"),
        ]
        self.result(found._asdict(), columns(lines))
