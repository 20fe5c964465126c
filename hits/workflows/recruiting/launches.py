"""Opening a study to raters by link, and pausing or stopping any launch."""

from django.conf import settings
from django.contrib.auth.models import User

from analysis.errors import InputError
from hits.models import Launch, Offer, Rater, Study

DEFAULT_URL = "http://127.0.0.1:8000"
SERVED_URL = settings.HOME / "url"


def site_url() -> str:
    """The public address if there is one, else wherever `serve` last listened."""
    return settings.PUBLIC_URL or (SERVED_URL.read_text() if SERVED_URL.exists() else DEFAULT_URL)


def launch_url(launch: Launch) -> str:
    return f"{site_url()}/rate/{launch.code}/"


def require_audio(study: Study) -> None:
    if not study.clips.exclude(digest="").exists():
        raise InputError(f"{study} has no clips with audio yet. Import some first.")


def launch_link(study: Study) -> Launch:
    require_audio(study)
    return study.launches.create(platform=Launch.Platform.LINK)


def launch_lab(study: Study, name: str = "") -> Launch:
    """A lab rater's private link. Asking again for the same name gives the same link."""
    require_audio(study)
    if len(name) > 200:
        raise InputError("A lab rater's name can have at most 200 characters.")
    with study.locked():
        lab = study.raters.filter(route=Rater.Route.LAB)
        taken = set(lab.values_list("external_id", flat=True))
        free = (f"lab-{n}" for n in range(1, len(taken) + 2) if f"lab-{n}" not in taken)
        rater, _ = study.raters.get_or_create(
            route=Rater.Route.LAB, external_id=name.strip() or next(free)
        )
        usable = study.launches.filter(rater=rater).exclude(state=Launch.State.STOPPED)
        return usable.first() or study.launches.create(platform=Launch.Platform.LAB, rater=rater)


def set_state(launch: Launch, state: Launch.State, user: User | None = None) -> None:
    """Pause, resume or stop. Raters who are under way can always finish, and be paid.

    A platform hears of it in the next sweep.
    """
    with launch.study.locked():
        launch.refresh_from_db(fields=["state"])
        if launch.state == state:
            return
        if launch.state == Launch.State.STOPPED:
            raise InputError("This launch was stopped for good. Launch the study again instead.")
        launch.state = state
        launch.save(update_fields=["state"])
        Offer.objects.filter(launch=launch).update(halted=False)
        verb = "resumed" if state == Launch.State.ACTIVE else state
        launch.study.audit_entries.create(user=user, verb=verb, note=f"The {launch}.")
