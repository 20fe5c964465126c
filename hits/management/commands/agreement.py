from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand, columns
from hits.workflows.results import agreement
from hits.workflows.studies.access import Actor

Report = dict[str, Any]
KAPPAS = {"crowd": "Kappa, crowd", "lab_vs_crowd": "Kappa, lab against crowd", "lab": "Kappa, lab"}


class Command(StudyCommand):
    help = "Measure how well raters agree with each other and with the lab."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--unscreened", action="store_true", help="Leave no rater out.")
        parser.add_argument(
            "--bootstrap",
            type=int,
            default=agreement.BOOTSTRAP,
            metavar="N",
            help="Resamples of the clips behind each 95%% interval; 0 for none.",
        )

    def run(self, actor: Actor, **options: Any) -> None:
        before = agreement.report(actor.study, unscreened=True, bootstrap=options["bootstrap"])
        if options["unscreened"]:
            report, sides = before, {"Unscreened": before}
        else:
            report = agreement.report(actor.study, bootstrap=options["bootstrap"])
            sides = {"After exclusions": report, "Before exclusions": before}
            report = report | {"before_exclusions": before}
        parts = [
            overall(sides),
            advice(report),
            findings(report),
            per_action(report),
            per_rater(report),
        ]
        self.result(report, "\n\n".join(filter(None, parts)))


def overall(sides: dict[str, Report]) -> str:
    shown = zip(*map(agreement.measures, sides.values()), strict=True)
    rows = [(measures[0].name, *map(str, measures)) for measures in shown]
    counts = [
        (
            f"{side.title()} ratings",
            *(f"{r['counts'][f'{side}_ratings']:,}" for r in sides.values()),
        )
        for side in ("crowd", "lab")
    ]
    return columns([("", *sides), *counts, *rows])


def advice(report: Report) -> str:
    needs = [f"{count} for {level}" for level, count in report["raters_needed"].items() if count]
    return f"Raters per clip for a vector's reliability: {', '.join(needs)}." if needs else ""


def per_action(report: Report) -> str:
    rows = [
        (action, *(agreement.kappas(part)[kind]._replace(interval=None) for kind in KAPPAS))
        for action, part in report["per_action"].items()
    ]
    return columns([("Action", *KAPPAS.values()), *rows])


def findings(report: Report) -> str:
    found = agreement.findings(report)
    return "\n".join(["In the lab's ratings:", columns(found.items())]) if found else ""


def per_rater(report: Report) -> str:
    rows = [
        (rater, row["clips"], str(agreement.Measure("", row["kappa"], row["word"])))
        for rater, row in report["per_rater"].items()
    ]
    return columns([("Rater", "Clips", "Kappa against the lab"), *rows]) if rows else ""
