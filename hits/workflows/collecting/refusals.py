"""Why a rater cannot go on. Each cause has its own code and its own words."""

from enum import StrEnum

from hits.platforms.interface import Exit


class Cause(StrEnum):
    NOTHING_LEFT = "nothing_left"
    RATED_ALL = "rated_all"
    PAUSED = "paused"
    STOPPED = "stopped"
    EXCLUDED = "excluded"
    CROWDED = "crowded"
    HEADPHONES_DUE = "headphones_due"
    HEADPHONES_FAILED = "headphones_failed"
    INCOMPLETE = "incomplete"
    CLOSED = "closed"
    CHANGED = "changed"


MESSAGES = {
    Cause.NOTHING_LEFT: "No sounds need rating right now. Some may come free later.",
    Cause.RATED_ALL: "You have rated all the sounds that this study has for you.",
    Cause.PAUSED: "This study is paused. Please come back later.",
    Cause.STOPPED: "This study has ended.",
    Cause.EXCLUDED: "This study has no further sounds for you.",
    Cause.CROWDED: "Too many people on your network are rating at once. Please try again soon.",
    Cause.HEADPHONES_DUE: "Please pass the headphone check first.",
    Cause.HEADPHONES_FAILED: (
        "The check could not confirm stereo headphones, so you cannot take part this time. "
        "You did nothing wrong."
    ),
    Cause.INCOMPLETE: "Some sounds or questions have no answer yet.",
    Cause.CLOSED: "These ratings can no longer be changed.",
    Cause.CHANGED: "Newer scores for this sound were saved from somewhere else, and are kept.",
}
LAB_LINK_STOPPED = "Please ask the researcher whether there is a new link for you."


class RefusedError(Exception):
    def __init__(self, cause: Cause, message: str = "") -> None:
        super().__init__(message or MESSAGES[cause])
        self.cause = cause
        self.exit: Exit | None = None
