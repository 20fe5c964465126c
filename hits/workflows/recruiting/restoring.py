"""After a restore, the platforms may know of spending that our rows do not.

No platform pays twice for one submission, so rewards are safe. Places and bonuses are not.
"""

from django.utils import timezone

from hits.models import Bonus, Job, Launch, Offer, Posting
from hits.workflows.recruiting import launches
from hits.workflows.studies.access import Actor


def hold_spending() -> list[Launch]:
    """Pause the paid launches that were active, and return them."""
    Job.objects.filter(kind="launch", state__in=Job.UNDER_WAY).update(
        state=Job.State.FAILED, error="This may have run since the backup. Check the platform."
    )
    Posting.objects.filter(stage=Posting.NEW).update(stage=Posting.CHANGING)
    # A bonus that was due may have been sent since. Equal bonuses for one payment are sent one
    # at a time, so that is true only of the first of them.
    for bonus in Bonus.objects.filter(state=Bonus.State.DUE).order_by("pk"):
        if not bonus.payment.bonuses.filter(amount=bonus.amount, state=Bonus.State.SENT).exists():
            bonus.state, bonus.sent_at = Bonus.State.SENT, timezone.now()
            bonus.listed_before_send = (
                _known(bonus) if bonus.listed_before_send is None else bonus.listed_before_send
            )
            bonus.save()

    Offer.objects.update(restored=True)
    paused = []
    for offer in Offer.objects.select_related("launch__study"):
        actor = Actor(offer.launch.study)
        actor.log("restored", f"The {offer}, from a backup.")
        if offer.launch.state == Launch.State.ACTIVE:
            launches.set_state(actor, offer.launch, Launch.State.PAUSED)
            paused.append(offer.launch)
    return paused


def doubt_if_forgotten(bonus: Bonus, listed: int) -> bool:
    """Leave it to the researcher if the platform lists an equal bonus that a restore lost."""
    if listed <= _known(bonus) or not bonus.payment.offer.restored:
        return False
    Bonus.objects.filter(pk=bonus.pk).update(
        state=Bonus.State.SENT,
        listed_before_send=listed,
        sent_at=timezone.now() - Bonus.PATIENCE,
        problem="Held back: an equal bonus was paid that the restored backup does not know of.",
    )
    return True


def _known(bonus: Bonus) -> int:
    return bonus.payment.bonuses.filter(amount=bonus.amount, state=Bonus.State.PAID).count()
