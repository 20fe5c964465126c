from typing import Any

from django.core.management import CommandParser

from annotation_site.serving import processes, supervisor
from hits.management.base import ActionvecCommand
from hits.workflows import site
from hits.workflows.operations import installation
from hits.workflows.studies import accounts


class Command(ActionvecCommand):
    help = "Run the site and its background tasks."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, metavar="N", help="Default: 8000.")
        parser.add_argument("--host", default="127.0.0.1", help="Default: this machine only.")
        parser.add_argument("--workers", type=int, default=2, metavar="N", help="Web processes.")
        parser.add_argument("--demo", action="store_true", help="Add a study to try out.")
        parser.add_argument(
            "--only", choices=processes.roles(), help="Be just this process, unsupervised."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        listen = processes.Listen(options["host"], options["port"], options["workers"])
        if options["only"]:
            supervisor.exit_with_parent()
            with installation.in_use():
                processes.run(options["only"], listen)
            return

        listen.check_free()
        site.SERVED_URL.write_text(listen.url)
        lines = [f"actionvec is running at {site.site_url()}/ (Ctrl-C stops it)"]
        if link := accounts.invite_first():
            lines.append(f"Create the first account: {link}")
        if options["demo"]:
            from hits.workflows.simulation.demo import demo_launch

            lines.append(f"Rate the demo study: {site.launch_url(demo_launch())}")

        def announce() -> None:
            self.stdout.write("\n".join(lines))
            self.stdout.flush()

        supervisor.supervise(listen, announce)
