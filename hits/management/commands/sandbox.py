import time
from contextlib import suppress
from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand
from hits.management.terms import add_term_arguments, amount, chosen_terms
from hits.models import Study
from hits.platforms import PLATFORMS
from hits.workflows.recruiting import launches, sweeps

SWEEP_SECONDS = 2


class Command(StudyCommand):
    help = "Take your own task as a worker would, on a local sandbox."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("platform", type=str.lower, choices=PLATFORMS)
        parser.add_argument("--port", type=int, default=0, metavar="N", help="Default: a free one.")
        add_term_arguments(parser)

    def run(self, study: Study, **options: Any) -> None:
        from hits.workflows.simulation.rehearsals import on_sandbox

        terms = chosen_terms(options)
        terms.update(port=options["port"], budget=amount(options["budget"]))
        with on_sandbox(study, options["platform"], **terms) as (sandbox, offer):
            copy, url = offer.launch.study.name, sandbox.worker_site
            self.say(
                f"Your ratings go to {copy}. `serve` must be running at {launches.site_url()}."
            )
            self.say("Open this worker page. Press Ctrl-C when you have finished.")
            self.result({"study": copy, "url": url}, url)
            self.stdout.flush()
            with suppress(KeyboardInterrupt):
                while True:
                    time.sleep(SWEEP_SECONDS)
                    sandbox.pass_time(0)
                    sweeps.sweep(offer)
