import sys
from typing import Any

from django.core.management import CommandParser

from analysis.errors import InputError
from hits.management.base import StudyCommand, columns
from hits.management.terms import add_term_arguments, amount, chosen_terms
from hits.models import Launch, Study
from hits.workflows.recruiting import launches, money, offers


class Command(StudyCommand):
    help = "Open a study to raters."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("platform", type=str.lower, choices=Launch.Platform.values)
        parser.add_argument("--rater", default="", metavar="NAME", help="Whose lab link it is.")
        parser.add_argument("--yes", action="store_true", help="Spend real money without asking.")
        add_term_arguments(parser)

    def run(self, study: Study, **options: Any) -> None:
        platform = options["platform"]
        if options["rater"] and platform != "lab":
            raise InputError(f"--rater is for a lab rater's private link: launch {study} lab")
        if options["budget"] and platform in ("lab", "link"):
            raise InputError("Nobody is paid through a link, so it takes no --budget.")
        if platform == "lab":
            launch = launches.launch_lab(study, options["rater"])
            self.say(f"This link is for {launch.rater and launch.rater.external_id} alone.")
        elif platform == "link":
            launch = launches.launch_link(study)
        else:
            launch = self.launch_paid(study, options)
        url = launches.launch_url(launch)
        self.result({"url": url, "code": launch.code}, url)

    def launch_paid(self, study: Study, options: dict[str, Any]) -> Launch:
        budget = amount(options["budget"])
        quote = offers.quote(study, options["platform"], **chosen_terms(options))
        self.say(columns(quote.lines()))
        if budget is None:
            raise InputError(
                "Nothing was posted. To launch, add a cap on all spending, such as "
                f"--budget {quote.suggested_budget // 100}, which allows for replacements."
            )
        cap = money.show(budget, quote.currency)
        if budget < quote.total:
            self.say(f"A budget of {cap} covers only {budget // quote.place_cost:,} of the places.")
        if not (options["yes"] or self.agrees(f"Spend up to {cap} on {quote.service.name}?")):
            raise InputError("Nothing was posted. Answer yes, or add --yes, to spend real money.")
        launch = offers.launch_paid(quote, budget)
        if launch.offer.problem:
            self.say(f"{launch.offer.problem} The server will try again.")
        self.say(
            f"Keep `serve` running: it buys places and pays. `payments {study}` shows how far."
        )
        return launch

    def agrees(self, question: str) -> bool:
        if not sys.stdin.isatty():
            return False
        self.say(f"{question} Type yes to go on.")
        return sys.stdin.readline().strip().lower() == "yes"
