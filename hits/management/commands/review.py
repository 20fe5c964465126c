from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand, columns
from hits.management.rules import add_rule_flags, chosen_rules
from hits.models import Rater, Study
from hits.workflows.screening import policy, review, thresholds
from hits.workflows.studies import setup
from hits.workflows.studies.access import Actor


class Command(StudyCommand):
    help = "Screen the raters, and list who is excluded and why."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_rule_flags(parser, setup.SCREENING)
        one = parser.add_mutually_exclusive_group()
        one.add_argument(
            "--dry-run", action="store_true", help="Change nothing; compare thresholds."
        )
        one.add_argument("--exclude", metavar="RATER", help="An ID or a pseudonym.")
        one.add_argument("--reinstate", metavar="RATER", help="This also clears a flag.")
        parser.add_argument("--reason", default="", metavar="TEXT")

    def run(self, actor: Actor, **options: Any) -> None:
        study, chosen = actor.study, chosen_rules(options)
        if options["dry_run"]:
            self.preview(setup.with_changes(study, **chosen))
            return
        setup.change_study(actor, **chosen)
        if name := options["exclude"] or options["reinstate"]:
            rater = setup.find_rater(study, name)
            review.decide(actor, rater, exclude=bool(options["exclude"]), reason=options["reason"])
        review.review_study(study)
        self.show(study, list(study.raters.exclude(rule="").order_by("pk")), "")

    def preview(self, study: Study) -> None:
        outcomes = thresholds.preview(study)
        rows = [
            (Rater.Rule(rule).label, f"{threshold:g}{' *' * current}", crowd, lab)
            for rule, threshold, current, crowd, lab in outcomes
        ]
        table = columns([("Rule", "Threshold", "Crowd raters", "Lab raters"), *rows])
        self.show(
            study,
            review.dry_run(study),
            f"{table}\n\nNothing was changed. At the thresholds marked *:\n",
            thresholds=[outcome._asdict() for outcome in outcomes],
        )

    def show(self, study: Study, raters: list[Rater], opening: str, **more: Any) -> None:
        lists = {
            side: [
                {
                    "rater": r.external_id,
                    "pseudonym": r.pseudonym,
                    "rule": r.rule,
                    "reason": r.reason,
                }
                for r in raters
                if r.excluded == (side == "excluded")
            ]
            for side in ("excluded", "flagged")
        }
        checks = policy.in_force(study)
        more["checks"] = [check._asdict() for check in checks]
        rows = [
            (c.rule.label, c.response, c.note or f"Whoever {c.finds}." * c.running) for c in checks
        ]
        text = [f"{columns(rows)}\n\n{opening}Excluded raters: {len(lists['excluded']):,}"]
        text.append(columns((row["rater"], row["reason"]) for row in lists["excluded"]))
        if lists["flagged"]:
            text.append(f"Flagged, not excluded: {len(lists['flagged']):,}")
            text.append(columns((row["rater"], row["reason"]) for row in lists["flagged"]))
        self.result(lists | more, "\n".join(filter(None, text)))
