"""Opening a study to raters by link, and pausing or stopping any launch."""

from analysis.errors import InputError
from hits.models import Launch, Offer, Rater, Role
from hits.workflows.options import Options, option
from hits.workflows.studies.access import Actor
from hits.workflows.studies.setup import require_audio


class Link(Options):
    platform: str = option(help="A link for anyone, or a lab rater's own.", choices=["link", "lab"])
    name: str = option("", "The lab rater whose link it is.", limits=(0, 200), flag="--rater")


def launch_link(actor: Actor, link: Link) -> Launch:
    """Asking again for the same lab rater gives the same link."""
    actor.require(Role.EDITOR)
    study, rater = actor.study, None
    require_audio(study)
    if link.name and link.platform != Launch.Platform.LAB:
        raise InputError("A name (--rater) is for a lab rater's private link.")
    with study.locked():
        if link.platform == Launch.Platform.LAB:
            rater = _lab_rater(actor, link.name.strip())
            usable = study.launches.filter(rater=rater).exclude(state=Launch.State.STOPPED)
            if found := usable.first():
                return found
        launch = study.launches.create(platform=link.platform, rater=rater)
        actor.log("launched", f"The {launch}.", rater)
    return launch


def set_state(actor: Actor, launch: Launch, state: str) -> None:
    """Pause, resume or stop. Raters who are under way can always finish, and be paid.

    A platform hears of it in the next sweep.
    """
    actor.require(Role.EDITOR)
    if launch.is_paid and state == Launch.State.ACTIVE:  # any editor may stop the spending
        actor.require_spending(launch.offer)
    with launch.study.locked():
        launch.refresh_from_db(fields=["state"])
        if launch.state == state:
            return
        if launch.state == Launch.State.STOPPED:
            raise InputError("This launch was stopped for good. Launch the study again instead.")
        launch.state = state
        launch.save(update_fields=["state"])
        Offer.objects.filter(launch=launch).update(halted=False)
        actor.log("resumed" if state == Launch.State.ACTIVE else state, f"The {launch}.")


def _lab_rater(actor: Actor, name: str) -> Rater:
    raters = actor.study.raters
    taken = set(raters.filter(route=Rater.Route.LAB).values_list("external_id", flat=True))
    free = (f"lab-{n}" for n in range(1, len(taken) + 2) if f"lab-{n}" not in taken)
    return raters.get_or_create(route=Rater.Route.LAB, external_id=name or next(free))[0]
