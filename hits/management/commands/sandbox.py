import time
from contextlib import suppress
from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand
from hits.management.flags import add_flags, read_flags
from hits.workflows import site
from hits.workflows.recruiting import sweeps
from hits.workflows.simulation.rehearsals import Trial, on_sandbox
from hits.workflows.studies.access import Actor

SWEEP_SECONDS = 2


class Command(StudyCommand):
    help = "Take your own task as a worker would, on a local sandbox."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_flags(parser, Trial)
        parser.add_argument("--port", type=int, default=0, metavar="N", help="Default: a free one.")

    def run(self, actor: Actor, **options: Any) -> None:
        with on_sandbox(actor, read_flags(Trial, options), options["port"]) as (sandbox, offer):
            copy, url = offer.launch.study.name, sandbox.worker_site
            self.say(f"Your ratings go to {copy}. `serve` must be running at {site.site_url()}.")
            self.say("Open this worker page. Press Ctrl-C when you have finished.")
            self.result({"study": copy, "url": url}, url)
            self.stdout.flush()
            with suppress(KeyboardInterrupt):
                while True:
                    time.sleep(SWEEP_SECONDS)
                    sandbox.pass_time(0)
                    sweeps.sweep(offer)
