"""Links that are pasted into a recruiter's own site: an ID comes in, and an ending goes out."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote

from analysis.errors import InputError
from analysis.tasks.texts import text
from hits.models import Assignment, Launch
from hits.platforms import prolific
from hits.platforms.interface import Exit, Ticket
from hits.workflows.collecting.refusals import Cause
from hits.workflows.site import launch_url

# No brace, bracket or percent sign, so a placeholder that a preview left unfilled is no ID.
PARTICIPANT = re.compile(r"\w[\w.@+:=-]{0,63}")
MOST_PARAMETERS, LONGEST_PARAMETER = 30, 300
SCREENED_OUT = (Cause.HEADPHONES_FAILED, Cause.EXCLUDED, Cause.RATED_ALL)


class Recruiter(NamedTuple):
    name: str
    id_parameter: str = ""
    query: str = ""  # for the end of the link; the recruiter fills in its placeholders
    exit_url: str = ""  # where a completion code leads
    takes_code: bool = True


RECRUITERS = {
    "prolific": Recruiter(
        "Prolific",
        "PROLIFIC_PID",
        prolific.QUERY,
        f"{prolific.WORKER_SITE}/submissions/complete?cc={{code}}",
    ),
    "sona": Recruiter("Sona", "id", "?id=%SURVEY_CODE%", takes_code=False),
    "connect": Recruiter("CloudResearch Connect", "participantId"),
    "other": Recruiter(text("recruiter")),
}


def recruiter_of(launch: Launch) -> Recruiter:
    return RECRUITERS[launch.recruiter or "other"]


def url_to_paste(launch: Launch) -> str:
    return launch_url(launch) + recruiter_of(launch).query


def participant_in(launch: Launch, parameters: Mapping[str, object]) -> str:
    """The ID that a link's query holds, or an empty string. Mail programs may change its case."""
    by_name = {name.casefold(): str(value).strip() for name, value in parameters.items()}
    found = by_name.get(launch.id_parameter.casefold(), "") if launch.id_parameter else ""
    return found if PARTICIPANT.fullmatch(found) else ""


def read(launch: Launch, parameters: Mapping[str, str]) -> Ticket | None:
    """The ID serves as the ticket too, so each person has one assignment on each link."""
    if not launch.id_parameter:
        return None
    if not (participant := participant_in(launch, parameters)):
        raise InputError(text("no_id", platform=recruiter_of(launch).name))
    if launch.state == Launch.State.ACTIVE:
        others = (pair for pair in parameters.items() if pair[1].strip() != participant)
        kept = {
            _storable(name): _storable(value) for name, value in islice(others, MOST_PARAMETERS)
        }
        launch.visits.get_or_create(participant=participant, defaults={"parameters": kept})
    return Ticket(participant, participant)


def exit_after(assignment: Assignment) -> Exit | None:
    """Only finished work is given the code or the URL, since either one earns the pay."""
    launch, participant = assignment.launch, assignment.ticket
    if assignment.status == Assignment.Status.VOID:
        return screen_out_exit(launch, participant)
    if not (launch.id_parameter or launch.exit_url or launch.exit_code):
        return None
    recruiter = recruiter_of(launch)
    url = launch.exit_url or recruiter.exit_url.format(code=quote(launch.exit_code, safe=""))
    if code := launch.exit_code:
        words = text("exit_with_code", platform=recruiter.name, code=code)
        return _exit(url, participant, words) | {"code": code}
    words = text("exit_finished" if url else "exit_seen", platform=recruiter.name)
    return _exit(url, participant, words)


def exit_when_refused(launch: Launch, participant: str, cause: Cause) -> Exit | None:
    if cause in SCREENED_OUT:
        launch.visits.filter(participant=participant).update(screened_out=True)
        return screen_out_exit(launch, participant)
    if cause == Cause.NOTHING_LEFT and participant:
        return _exit("", "", text("exit_nothing_left", platform=recruiter_of(launch).name))
    return None


def screen_out_exit(launch: Launch, participant: str) -> Exit | None:
    name = recruiter_of(launch).name
    if launch.screen_out_url:
        return _exit(launch.screen_out_url, participant, text("exit_screened_out", platform=name))
    return give_back_exit(launch, participant)


def give_back_exit(launch: Launch, participant: str) -> Exit | None:
    words = text("exit_give_back", platform=recruiter_of(launch).name)
    return _exit("", "", words) if participant else None


def _exit(url: str, participant: str, words: str) -> Exit:
    url = url.replace("{id}", quote(participant, safe=""))
    return Exit(method="get", url=url, form={}, text=words)


def _storable(given: str) -> str:
    return "".join(filter(str.isprintable, given[:LONGEST_PARAMETER]))
