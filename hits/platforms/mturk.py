"""Mechanical Turk, through boto3."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cached_property, partial
from html import escape
from typing import Any, Self

from analysis.errors import InputError
from analysis.tasks.texts import text
from hits.platforms.interface import (
    SUBMITTING,
    Account,
    DeclinedError,
    Ending,
    Exit,
    HourlyPay,
    Listing,
    MissingError,
    Platform,
    PlatformError,
    PostingSnapshot,
    Stage,
    Status,
    Submission,
    ThrottledError,
    Ticket,
    TicketState,
    address,
    decimal,
    is_id,
)

CLOSURE = (
    "Amazon closed Mechanical Turk on 30 September 2026. Recruit with Prolific or a link, try the "
    "MTurk route with `rehearse` or `sandbox`, or set MTURK_ENDPOINT to a service with its API."
)
WORKER_SITES = {
    "https://mturk-requester.us-east-1.amazonaws.com": "https://www.mturk.com",
    "https://mturk-requester-sandbox.us-east-1.amazonaws.com": "https://workersandbox.mturk.com",
}
PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas"
APPROVAL_RATE = "000000000000000000L0"
HITS_APPROVED = "00000000000000000040"
LIFETIME = timedelta(days=30)
# boto3 cannot make two clients at once.
MAKING_A_CLIENT = threading.Lock()


class MTurk(Platform):
    name = "MTurk"
    hourly_pay = {"USD": HourlyPay(least=0, usual=1200)}
    list_fee = 0.2
    approvals_over = 1000
    pays_screen_outs = False  # it can pay nothing without a submission
    ticket_parameters = ("workerId", "assignmentId")
    places_per_posting = 9  # the fee doubles at ten
    postings_grow = False
    days_to_decide = 30
    shows_work_under_way = False
    allows_rejection_by_rule = True
    reverses_rejections = True
    ignores_repeated_bonus = True

    @classmethod
    def configured(cls) -> Self:
        if not os.environ.get("MTURK_ENDPOINT", "").strip():
            raise InputError(CLOSURE)
        endpoint = address("MTURK_ENDPOINT", "")
        return cls(endpoint, address("MTURK_WORKER_SITE", WORKER_SITES.get(endpoint, endpoint)))

    def account(self) -> Account:
        balance = self._call("get_account_balance")["AvailableBalance"]
        return Account("USD", int(Decimal(balance) * 100))

    def pool(
        self,
        account: Account,
        approval_rate_over: int,
        approvals_over: int,
        papers_conditions: bool,
    ) -> None:
        """MTurk does not tell."""

    def check_ticket(self, ticket: Ticket, query: Mapping[str, str]) -> TicketState | None:
        """MTurk names nobody until they submit. It only counts those who have accepted a HIT."""
        hit = query.get("hitId", "")
        if not is_id(hit):
            return None
        try:
            working = self._call("get_hit", HITId=hit)["HIT"]["NumberOfAssignmentsPending"]
        except MissingError:
            return None
        return TicketState(hit, Status.WORKING) if working else None

    def exit(self, ending: Ending, ticket: str = "") -> Exit:
        if ending not in SUBMITTING:
            return Exit(method="get", url="", form={}, text=text("mturk_return"))
        # The link's turkSubmitTo is unsigned, so the form goes to the launch's own site instead.
        return Exit(
            method="post",
            url=f"{self.worker_site}/mturk/externalSubmit",
            form={"assignmentId": ticket, "ending": ending},
            text=text("mturk_finished" if ending == Ending.FINISHED else "mturk_no_work"),
        )

    def cost(self, amount: int) -> int:
        return amount + -(-amount // 5)

    def post(self, listing: Listing, key: str, places: int) -> str:
        requirements = [
            _more_than(APPROVAL_RATE, listing.approval_rate_over),
            _more_than(HITS_APPROVED, listing.approvals_over),
            {"QualificationTypeId": self._bar_qualification, "Comparator": "DoesNotExist"},
        ]
        reply = self._call(
            "create_hit",
            Title=listing.title,
            Description=listing.description,
            Keywords="audio, sound, listening, rating, research",
            Question=f'<ExternalQuestion xmlns="{SCHEMAS}/2006-07-14/ExternalQuestion.xsd">'
            f"<ExternalURL>{escape(listing.url)}</ExternalURL>"
            "<FrameHeight>0</FrameHeight></ExternalQuestion>",
            Reward=decimal(listing.reward),
            MaxAssignments=places,
            LifetimeInSeconds=int(LIFETIME.total_seconds()),
            AssignmentDurationInSeconds=listing.minutes_allowed * 60,
            AutoApprovalDelayInSeconds=self.days_to_decide * 24 * 3600,
            QualificationRequirements=requirements,
            RequesterAnnotation=key,
            UniqueRequestToken=key,
        )
        return reply["HIT"]["HITId"]

    def find(self, key: str) -> str:
        # A request token is forgotten after a day, but the annotation stays.
        hits = self._list("list_hits", "HITs")
        return next((hit["HITId"] for hit in hits if hit.get("RequesterAnnotation") == key), "")

    def fetch(self, posting: str) -> PostingSnapshot:
        hit = self._call("get_hit", HITId=posting)["HIT"]
        submissions = [
            Submission(
                Ticket(item["WorkerId"], item["AssignmentId"]),
                Status(item["AssignmentStatus"].lower()),
                int((item["SubmitTime"] - item["AcceptTime"]).total_seconds()),
            )
            for item in self._list("list_assignments_for_hit", "Assignments", HITId=posting)
        ]
        places, working = hit["MaxAssignments"], hit["NumberOfAssignmentsPending"]
        # Amazon never said how rejections and expiry bear on the counts, so take the larger.
        unspent = max(places - len(submissions), hit["NumberOfAssignmentsAvailable"] + working)
        stage = Stage.OPEN if hit["Expiration"] > datetime.now(UTC) else Stage.PAUSED
        return PostingSnapshot(
            stage if unspent else Stage.FULL, places, unspent, working, submissions
        )

    def open(self, posting: str, seen: PostingSnapshot, listing: Listing, places: int) -> None:
        self._expire(posting, LIFETIME)

    def pause(self, posting: str) -> None:
        self._expire(posting, -LIFETIME)

    def end(self, posting: str) -> None:
        """An expired HIT holds no money, and deleting it would make its rejections final."""

    def block_worker(self, rater: str, blocked: bool) -> None:
        # A block would count towards the worker's suspension; a qualification does not.
        who = {"WorkerId": rater, "QualificationTypeId": self._bar_qualification}
        if blocked:
            self._call(
                "associate_qualification_with_worker", IntegerValue=1, SendNotification=False, **who
            )
            return
        with suppress(DeclinedError):  # they no longer have it
            self._call("disassociate_qualification_from_worker", **who)

    def approve(self, ticket: str, was_rejected: bool) -> None:
        self._call("approve_assignment", AssignmentId=ticket, OverrideRejection=was_rejected)

    def request_return(self, ticket: str, reason: str) -> None:
        """A HIT cannot be returned once it is submitted."""

    def reject(self, ticket: str, reason: str) -> None:
        self._call("reject_assignment", AssignmentId=ticket, RequesterFeedback=reason)

    def bonuses(self, ticket: str) -> list[int]:
        paid = self._list("list_bonus_payments", "BonusPayments", AssignmentId=ticket)
        return [int(Decimal(bonus["BonusAmount"]) * 100) for bonus in paid]

    def prepare_bonus(
        self, posting: str, ticket: Ticket, amount: int, reason: str, key: str
    ) -> Callable[[], object]:
        return partial(
            self._call,
            "send_bonus",
            WorkerId=ticket.rater,
            AssignmentId=ticket.id,
            BonusAmount=decimal(amount),
            Reason=reason,
            UniqueRequestToken=key,
        )

    def _expire(self, posting: str, after: timedelta) -> None:
        # Never a fixed date: MTurk takes the same HIT and time twice for a repeated request.
        self._call("update_expiration_for_hit", HITId=posting, ExpireAt=datetime.now(UTC) + after)

    @cached_property
    def _bar_qualification(self) -> str:
        name = f"No more sounds {self.key[:12]}"
        for kind in self._list(
            "list_qualification_types",
            "QualificationTypes",
            Query=name,
            MustBeRequestable=False,
            MustBeOwnedByCaller=True,
        ):
            if kind["Name"] == name:
                return kind["QualificationTypeId"]
        reply = self._call(
            "create_qualification_type",
            Name=name,
            Description="This study has no more sounds for you. It has no other effect.",
            QualificationTypeStatus="Active",
        )
        return reply["QualificationType"]["QualificationTypeId"]

    def _list(self, operation: str, items: str, **request: Any) -> Iterator[Any]:
        while True:
            page = self._call(operation, MaxResults=100, **request)
            yield from page.get(items, [])
            if not page.get("NextToken"):
                return
            request["NextToken"] = page["NextToken"]

    def _call(self, operation: str, **request: Any) -> Any:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            return getattr(self._client, operation)(**request)
        except BotoCoreError as error:
            raise PlatformError(f"MTurk did not answer ({type(error).__name__}).") from None
        except ClientError as error:
            raise _explain(error.response) from None

    @cached_property
    def _client(self) -> Any:
        import boto3
        from botocore.config import Config

        config = Config(
            # A retry out of our sight would turn a lost reply into what looks like a refusal.
            retries={"total_max_attempts": 1},
            connect_timeout=self.timeout,
            read_timeout=self.timeout,
            proxies={} if self.is_local else None,
        )
        with MAKING_A_CLIENT:
            return boto3.client(
                "mturk",
                region_name="us-east-1",
                endpoint_url=self.endpoint,
                aws_access_key_id=self.credential("AWS_ACCESS_KEY_ID"),
                aws_secret_access_key=self.credential("AWS_SECRET_ACCESS_KEY"),
                aws_session_token=None if self.sandbox else os.environ.get("AWS_SESSION_TOKEN"),
                config=config,
            )


def _more_than(qualification: str, value: int) -> dict[str, Any]:
    return {
        "QualificationTypeId": qualification,
        "Comparator": "GreaterThan",
        "IntegerValues": [value],
    }


def _explain(reply: Any) -> PlatformError:
    code = reply["Error"].get("Code")
    if code == "ThrottlingException":
        return ThrottledError("MTurk asked us to slow down.")
    if code == "ServiceFault" or reply["ResponseMetadata"]["HTTPStatusCode"] >= 500:
        return PlatformError("MTurk had an internal error.")
    cause = (reply.get("TurkErrorCode") or "").lower()
    if cause.endswith("hitdoesnotexist"):
        return MissingError("MTurk does not know one of our HITs.")
    if cause.endswith("alreadyexists"):
        return PlatformError("MTurk has this already, but does not list it yet.")
    # Complaints about a signature quote the request, session token and all.
    detail = reply["Error"].get("Message") if code == "RequestError" else code
    return DeclinedError(f"MTurk refused: {detail}")
