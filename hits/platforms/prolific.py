"""Prolific, through its REST API."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property, partial
from html import escape
from itertools import count
from typing import TYPE_CHECKING, Any, Self

from hits.platforms.interface import (
    TIMEOUT_SECONDS,
    DeclinedError,
    Ending,
    Exit,
    HourlyPay,
    Listing,
    Platform,
    PlatformError,
    PostingSnapshot,
    Stage,
    Status,
    Submission,
    ThrottledError,
    Ticket,
    address,
    decimal,
)

if TYPE_CHECKING:
    import httpx

API = "https://api.prolific.com"
WORKER_SITE = "https://app.prolific.com"
QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
PAGE_SIZE = 100
RETRY_SECONDS = (0.05, 0.5)

# Each ending's type of completion code and, if it is unpaid, why we ask for a return.
CODES = {
    Ending.FINISHED: ("COMPLETED", ""),
    Ending.NO_WORK: ("OTHER", ""),
    Ending.DECLINED: ("NO_CONSENT", "You chose not to take part."),
    Ending.NO_HEADPHONES: ("INCOMPATIBLE_DEVICE", "This study needs stereo headphones."),
    Ending.TURNED_AWAY: ("OTHER", "This study has no further sounds for you."),
}
STAGES = {
    "UNPUBLISHED": Stage.DRAFT,
    "PAUSED": Stage.PAUSED,
    "AWAITING REVIEW": Stage.FULL,
    "COMPLETED": Stage.ENDED,
}
STATUSES = {
    "AWAITING REVIEW": Status.SUBMITTED,
    "APPROVED": Status.APPROVED,
    "PARTIALLY APPROVED": Status.APPROVED,
    "REJECTED": Status.REJECTED,
    "RETURNED": Status.RETURNED,
    "SCREENED OUT": Status.RETURNED,
    "TIMED-OUT": Status.TIMED_OUT,
}


class Prolific(Platform):
    name = "Prolific"
    hourly_pay = {"USD": HourlyPay(least=800, usual=1200), "GBP": HourlyPay(least=600, usual=900)}
    ticket_parameters = ("PROLIFIC_PID", "SESSION_ID")
    places_per_posting = 1000  # every look reads all of a study's submissions
    postings_grow = True
    days_to_decide = 21
    shows_work_under_way = True
    allows_rejection_by_rule = False
    reverses_rejections = False
    ignores_repeated_bonus = False

    @classmethod
    def configured(cls) -> Self:
        endpoint = address("PROLIFIC_ENDPOINT", API)
        return cls(endpoint, WORKER_SITE if endpoint == API else endpoint)

    def exit(self, ending: Ending, ticket: str = "") -> Exit:
        code = self._code(ending)
        text = {
            Ending.FINISHED: f"Go back to Prolific to be paid. Your completion code is {code}.",
            Ending.NO_WORK: f"You will be paid all the same. Your completion code is {code}.",
        }.get(ending, "Please go back to Prolific and return your submission. There is no penalty.")
        url = f"{self.worker_site}/submissions/complete?cc={code}"
        return Exit(method="get", url=url, form={}, text=text)

    def cost(self, amount: int) -> int:
        # Prolific does not say whether it rounds by the place or by the study.
        def each(places: int) -> int:
            order = {"reward": amount, "total_available_places": places}
            return int(
                -(-self._read("POST", "study-cost-calculator/", order)["total_cost"] // places)
            )

        return max(each(1), each(1000))

    def post(self, listing: Listing, key: str, places: int) -> str:
        """Make a draft, which costs nothing. Only the one whose ID we stored is ever published."""
        study = {
            "name": listing.title,
            "internal_name": key,
            "description": f"<p>{escape(listing.description)}</p>",
            "external_study_url": listing.url + QUERY,
            "prolific_id_option": "url_parameters",
            "total_available_places": places,
            "estimated_completion_time": listing.minutes,
            "maximum_allowed_time": listing.minutes_allowed,
            "reward": listing.reward,
            "completion_codes": [self._completion_code(ending) for ending in Ending],
            "peripheral_requirements": ["audio"],
            "study_labels": ["annotation"],
            "filters": self._filters(listing),
        }
        return self._call("POST", "studies/", study)["id"]

    def find(self, key: str) -> str:
        studies = self._list("studies/")
        return next((study["id"] for study in studies if study.get("internal_name") == key), "")

    def fetch(self, posting: str) -> PostingSnapshot:
        study = self._read("GET", f"studies/{posting}/")
        listed = self._list("submissions/", study=posting, ordering="started_at")
        submissions = list({item["id"]: _submission(item) for item in listed}.values())
        counts = Counter(submission.status for submission in submissions)
        places = int(study["total_available_places"])
        unspent = max(places - counts[Status.SUBMITTED] - counts[Status.APPROVED], 0)
        stage = STAGES.get(study["status"], Stage.OPEN)
        if stage == Stage.ENDED and not unspent:
            stage = Stage.FULL  # more places will reopen it
        return PostingSnapshot(stage, places, unspent, counts[Status.WORKING], submissions)

    def open(self, posting: str, seen: PostingSnapshot, listing: Listing, places: int) -> None:
        stage = seen.stage
        if places > seen.places:
            study = self._call("PATCH", f"studies/{posting}/", {"total_available_places": places})
            stage = STAGES.get(study["status"], Stage.OPEN)
        if stage == Stage.DRAFT:
            currency = self._read("GET", f"studies/{posting}/cost/")["rewards"]["rewards"][
                "currency"
            ]
            if currency != listing.currency:
                raise DeclinedError(
                    f"Your Prolific account pays in {currency}, not {listing.currency}. "
                    "Launch in that currency."
                )
            self._change(posting, "PUBLISH")
        elif stage in (Stage.PAUSED, Stage.FULL):
            self._change(posting, "START")

    def pause(self, posting: str) -> None:
        self._change(posting, "PAUSE")

    def end(self, posting: str) -> None:
        self._change(posting, "STOP")

    def block_worker(self, rater: str, blocked: bool) -> None:
        """Prolific lets nobody take a second place in a study."""

    def approve(self, ticket: str, was_rejected: bool) -> None:
        self._call("POST", f"submissions/{ticket}/transition/", {"action": "APPROVE"})

    def reject(self, ticket: str, reason: str) -> None:
        decision = {"action": "REJECT", "message": reason, "rejection_category": "OTHER"}
        self._call("POST", f"submissions/{ticket}/transition/", decision)

    def bonuses(self, ticket: str) -> list[int]:
        return self._read("GET", f"submissions/{ticket}/").get("bonus_payments") or []

    def prepare_bonus(
        self, posting: str, ticket: Ticket, amount: int, reason: str, key: str
    ) -> Callable[[], object]:
        # The one amount in the API that is in pounds or dollars.
        order = {"study_id": posting, "csv_bonuses": f"{ticket.id},{decimal(amount)}"}
        batch = self._call("POST", "submissions/bonus-payments/", order)
        return partial(self._call, "POST", f"bulk-bonus-payments/{batch['id']}/pay/", reply=False)

    def _code(self, ending: Ending) -> str:
        return hashlib.sha256(f"{self.key} {ending}".encode()).hexdigest()[:8].upper()

    def _completion_code(self, ending: Ending) -> dict[str, Any]:
        kind, reason = CODES[ending]
        action = {"action": "MANUALLY_REVIEW"}
        if reason:
            action = {"action": "REQUEST_RETURN", "return_reason": reason}
        return {"code": self._code(ending), "code_type": kind, "actions": [action]}

    def _filters(self, listing: Listing) -> list[dict[str, Any]]:
        """The API fixes no IDs for filters or their choices, so they are checked each time."""
        offered = {item["filter_id"]: item for item in self._read("GET", "filters/")["results"]}
        ranges = {
            "age": {"lower": 18, "upper": 60},
            "approval_rate": {"lower": listing.approval_rate_over + 1, "upper": 100},
            "approval_numbers": {"lower": listing.approvals_over + 1},
        }
        labels = {"fluent-languages": "English", "hearing-difficulties": "No"}
        filters: list[dict[str, Any]] = [
            {"filter_id": name, "selected_range": span} for name, span in ranges.items()
        ]
        for name, label in labels.items():
            choices = offered.get(name, {}).get("choices") or {}
            chosen = [choice for choice, text in choices.items() if text == label]
            filters.append({"filter_id": name, "selected_values": chosen})
        for item in filters:
            if item["filter_id"] not in offered or item.get("selected_values") == []:
                raise DeclinedError(f"Prolific has changed its {item['filter_id']} filter.")
        return filters

    def _change(self, posting: str, action: str) -> None:
        self._call("POST", f"studies/{posting}/transition/", {"action": action})

    def _list(self, path: str, **query: str) -> Iterator[Any]:
        # We count the pages ourselves, so that no reply can send the token elsewhere.
        for number in count(1):
            page = self._read("GET", path, query={"page": number, "page_size": PAGE_SIZE, **query})
            yield from page["results"]
            if not (page.get("_links", {}).get("next") or {}).get("href"):
                return

    def _read(self, *request: Any, **options: Any) -> Any:
        """Make a call that changes nothing, and so can be tried again at once."""
        for seconds in RETRY_SECONDS:
            try:
                return self._call(*request, **options)
            except DeclinedError:
                raise
            except PlatformError:
                time.sleep(seconds)
        return self._call(*request, **options)

    def _call(
        self, method: str, path: str, body: Any = None, query: Any = None, reply: bool = True
    ) -> Any:
        import httpx

        token = self.credential("PROLIFIC_TOKEN")
        try:
            response = self._client.request(
                method, path, json=body, params=query, headers={"Authorization": f"Token {token}"}
            )
            if response.is_success:
                return response.json() if reply else None
        except (httpx.HTTPError, ValueError) as error:
            raise PlatformError(f"Prolific did not answer ({type(error).__name__}).") from None
        if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
            raise ThrottledError("Prolific asked us to slow down.")
        if not response.is_client_error or response.status_code == httpx.codes.REQUEST_TIMEOUT:
            raise PlatformError(f"Prolific had an internal error ({response.status_code}).")
        detail = response.reason_phrase
        with suppress(ValueError, LookupError, AttributeError, TypeError):
            detail = str(response.json().get("error", response.json())["detail"])
        raise DeclinedError(f"Prolific refused: {detail.replace(token, '...')[:300]}")

    @cached_property
    def _client(self) -> "httpx.Client":
        import httpx

        return httpx.Client(
            base_url=f"{self.endpoint}/api/v1/",
            timeout=TIMEOUT_SECONDS,
            trust_env=not self.is_local,
        )


def _submission(item: dict[str, Any]) -> Submission:
    seconds = None
    if item.get("started_at") and item.get("completed_at"):
        start, end = (datetime.fromisoformat(item[key]) for key in ("started_at", "completed_at"))
        seconds = int((end - start).total_seconds())
    status = STATUSES.get(item["status"], Status.WORKING)
    return Submission(Ticket(item["participant_id"], item["id"]), status, seconds)
