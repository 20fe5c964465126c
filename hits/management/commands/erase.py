from typing import Any

from django.core.management import CommandParser

from hits.management.base import StudyCommand, add_yes
from hits.workflows.operations import erasure
from hits.workflows.studies.access import Actor
from hits.workflows.studies.setup import find_rater


class Command(StudyCommand):
    help = "Delete a rater's ratings and ID for good."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("rater", metavar="RATER", help="An ID or a pseudonym.")
        add_yes(parser)

    def run(self, actor: Actor, **options: Any) -> None:
        given = options["rater"]
        rater = erasure.find_unlisted(actor.study, given) or find_rater(actor.study, given)
        if warning := erasure.payment_warning(rater):
            self.say(warning)
        who = rater if rater.pk else given
        self.confirm(f"Erase {who}? This cannot be undone.", options["yes"])
        name = erasure.erase(actor, rater)
        self.result({"erased": name}, f"The data of {name} have been erased.")
