"""Mechanical Turk as it was: the part of its API that we use, with its limits and errors."""

import json
import math
import re
import secrets
import time
from decimal import Decimal
from typing import Any
from urllib.parse import urlencode
from xml.etree import ElementTree

from hits.platforms.interface import SANDBOX_CREDENTIAL, Status, decimal
from hits.platforms.mturk import APPROVAL_RATE, HITS_APPROVED, PREVIEW, SCHEMAS, MTurk
from hits.platforms.sandbox.market import Record, RuleError, Sandbox, Task, Work
from hits.platforms.sandbox.server import Reply, Request, json_reply
from hits.platforms.sandbox.shapes import service_model, violations

Json = dict[str, Any]

DAY = 86_400
LISTED = (Status.SUBMITTED, Status.APPROVED, Status.REJECTED)
# Lengths and ranges that the documentation gives and the service model does not.
LIMITS = {
    "Title": (1, 128),
    "Description": (1, 2000),
    "Keywords": (0, 1000),
    "Question": (1, 65_535),
    "RequesterAnnotation": (0, 255),
    "RequesterFeedback": (1, 1024),
    "QualificationRequirements": (0, 10),
    "LifetimeInSeconds": (30, 365 * DAY),
    "AssignmentDurationInSeconds": (30, 365 * DAY),
    "AutoApprovalDelayInSeconds": (0, 30 * DAY),
    "MaxAssignments": (1, 10**9),
}


class MTurkSandbox(Sandbox):
    client = MTurk
    takes_a_place = (Status.WORKING, *LISTED)
    exit_path = "/mturk/externalSubmit"
    framed = True

    def __init__(self, port: int = 0) -> None:
        super().__init__(port)
        self.expiries: dict[str, float] = {}
        self.tokens: dict[str, tuple[float, str]] = {}  # when each was used, and for what
        self.qualifications: dict[str, str] = {}  # names, by ID
        self.holders: set[tuple[str, str]] = set()

    def is_open(self, task: Task) -> bool:
        return self.expiries[task.id] > time.time()

    def admits(self, task: Task, worker: str) -> bool:
        record = self.records.get(worker, Record())
        values = {APPROVAL_RATE: record.approval_rate, HITS_APPROVED: record.approvals}
        for rule in task.fields.get("QualificationRequirements", []):
            kind = rule["QualificationTypeId"]
            if rule["Comparator"] == "DoesNotExist" and (kind, worker) in self.holders:
                return False
            if rule["Comparator"] == "GreaterThan" and values[kind] <= rule["IntegerValues"][0]:
                return False
        return not any(w.worker == worker and w.status in self.takes_a_place for w in task.work)

    def fee(self, amount: int, task: Task | None = None) -> int:
        return math.ceil(amount * (2 if task and task.places >= 10 else 1) / 5)

    def link(self, task: Task, work: Work | None = None) -> str:
        query = {"assignmentId": PREVIEW, "hitId": task.id}
        if work:
            query |= {"assignmentId": work.id, "workerId": work.worker}
            query["turkSubmitTo"] = self.worker_site
        return f"{task.url}{'&' if '?' in task.url else '?'}{urlencode(query)}"

    def submit(self, work: Work | None, form: dict[str, str]) -> None:
        if not work or form.get("assignmentId") != work.id or len(form.keys() - {"hitId"}) < 2:
            raise RuleError("The form needs the ID of your assignment, and one other field.")
        self.hand_in(work, json.dumps(form))

    def new_ticket(self, task: Task) -> str:
        """A ticket that was returned or ran out goes to the next worker."""
        free = (w.id for w in task.work if self.work[w.id].status not in self.takes_a_place)
        return next(free, _new_id())

    def pass_time(self, seconds: float) -> None:
        with self.lock:
            super().pass_time(seconds)
            self.expiries = {hit: at - seconds for hit, at in self.expiries.items()}
            self.tokens = {token: (at - seconds, of) for token, (at, of) in self.tokens.items()}

    def call_name(self, request: Request) -> str:
        return request.headers.get("X-Amz-Target", "").rpartition(".")[2]

    def call(self, name: str, request: Request) -> Reply:
        from botocore import xform_name

        if f"Credential={SANDBOX_CREDENTIAL}/" not in request.headers.get("Authorization", ""):
            return _reply(400, {"__type": "UnrecognizedClientException", "message": "Bad key."})
        if not (operation := getattr(self, f"_{xform_name(name)}", None)):
            return _reply(400, {"__type": "UnknownOperationException", "message": name})
        model, body = service_model().operation_model(name), json.loads(request.body)
        try:
            _check(body, model.input_shape)
            result = operation(body) or {}
        except RuleError as error:
            code = f"AWS.MechanicalTurk.{error.code or 'InvalidParameterValue'}"
            message = f"{error} ({time.time() * 1000:.0f})"
            return _reply(
                400, {"__type": "RequestError", "Message": message, "TurkErrorCode": code}
            )
        if wrong := list(violations(result, model.output_shape, name)):
            raise AssertionError(wrong)
        return _reply(200, result)

    def failure(self, throttled: bool) -> Reply:
        if throttled:
            return _reply(400, {"__type": "ThrottlingException", "message": "Rate exceeded"})
        return _reply(500, {"__type": "ServiceFault", "Message": "Try again."})

    def _get_account_balance(self, body: Json) -> Json:
        return {"AvailableBalance": decimal(self.funds)}

    def _create_hit(self, body: Json) -> Json:
        self._refuse_repeat(body, "HitAlreadyExists")
        try:
            question = ElementTree.fromstring(body.get("Question", ""))
        except ElementTree.ParseError as error:
            raise RuleError(str(error), "XMLParseError") from None
        space = f"{{{SCHEMAS}/2006-07-14/ExternalQuestion.xsd}}"
        tags = [element.tag.removeprefix(space) for element in question.iter(None)]
        if tags != ["ExternalQuestion", "ExternalURL", "FrameHeight"] or space not in question.tag:
            raise RuleError("This is not an ExternalQuestion.", "XMLParseError")
        task = Task(
            id=_new_id(),
            title=body["Title"],
            description=body["Description"],
            url=question[0].text or "",
            reward=_cents(body["Reward"]),
            places=body.get("MaxAssignments", 1),
            seconds_allowed=body["AssignmentDurationInSeconds"],
            fields=body,
        )
        if task.places * (task.reward + self.fee(task.reward, task)) > self.funds:
            raise RuleError("There are not enough funds.", "InsufficientFunds")
        self.tasks[task.id], self.expiries[task.id] = task, time.time() + body["LifetimeInSeconds"]
        self._remember(body, task.id)
        return {"HIT": self._describe(task)}

    def _get_hit(self, body: Json) -> Json:
        return {"HIT": self._describe(self._task(body))}

    def _list_hits(self, body: Json) -> Json:
        return _page(body, "HITs", [self._describe(task) for task in self.tasks.values()])

    def _update_expiration_for_hit(self, body: Json) -> None:
        hit = self._task(body).id
        request = {"UniqueRequestToken": f"{hit} {body['ExpireAt']}"}
        self._refuse_repeat(request)
        self._remember(request, hit)
        self.expiries[hit] = max(body["ExpireAt"], time.time() - 1)

    def _list_assignments_for_hit(self, body: Json) -> Json:
        assignments = [
            {
                "AssignmentId": work.id,
                "WorkerId": work.worker,
                "HITId": work.task.id,
                "AssignmentStatus": work.status.title(),
                "AcceptTime": work.started,
                "SubmitTime": work.submitted,
            }
            for work in self._task(body).work
            if work.status in LISTED
        ]
        return _page(body, "Assignments", assignments)

    def _approve_assignment(self, body: Json) -> None:
        work = self._work(body)
        recent = time.time() - (work.submitted or 0) < 30 * DAY
        if not (work.status == Status.REJECTED and body.get("OverrideRejection") and recent):
            _require_submitted(work)
        self.pay(work)

    def _reject_assignment(self, body: Json) -> None:
        work = self._work(body)
        _require_submitted(work)
        if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", body["RequesterFeedback"]):
            raise RuleError("The feedback has control characters.")
        work.status, work.feedback = Status.REJECTED, body["RequesterFeedback"]

    def _send_bonus(self, body: Json) -> None:
        self._refuse_repeat(body)
        work = self._work(body)
        if work.worker != body["WorkerId"] or not _cents(body["BonusAmount"]):
            raise RuleError("A bonus needs an amount, and the worker who did the assignment.")
        self.pay(work, _cents(body["BonusAmount"]))
        self._remember(body, _new_id())

    def _list_bonus_payments(self, body: Json) -> Json:
        work = self._work(body)
        paid = [entry for entry in self.ledger if entry.is_bonus and entry.work is work]
        return _page(body, "BonusPayments", [{"BonusAmount": decimal(e.amount)} for e in paid])

    def _create_qualification_type(self, body: Json) -> Json:
        if body["Name"] in self.qualifications.values():
            raise RuleError("That name is taken.", "QualificationTypeAlreadyExists")
        self.qualifications[kind := _new_id()] = body["Name"]
        return {"QualificationType": {"QualificationTypeId": kind, "Name": body["Name"]}}

    def _list_qualification_types(self, body: Json) -> Json:
        kinds = [
            {"QualificationTypeId": kind, "Name": name}
            for kind, name in self.qualifications.items()
            if body.get("Query", "") in name
        ]
        return _page(body, "QualificationTypes", kinds)

    def _associate_qualification_with_worker(self, body: Json) -> None:
        self.holders.add((body["QualificationTypeId"], body["WorkerId"]))

    def _disassociate_qualification_from_worker(self, body: Json) -> None:
        self.holders.discard((body["QualificationTypeId"], body["WorkerId"]))

    def _describe(self, task: Task) -> Json:
        return {
            "HITId": task.id,
            "Title": task.title,
            "Reward": decimal(task.reward),
            "RequesterAnnotation": task.fields.get("RequesterAnnotation", ""),
            "Expiration": self.expiries[task.id],
            "MaxAssignments": task.places,
            "NumberOfAssignmentsAvailable": self.free_places(task),
            "NumberOfAssignmentsPending": task.count(Status.WORKING),
            "NumberOfAssignmentsCompleted": task.count(Status.APPROVED, Status.REJECTED),
        }

    def _task(self, body: Json) -> Task:
        if task := self.tasks.get(body["HITId"]):
            return task
        raise RuleError(f"Hit {body['HITId']} does not exist.", "HITDoesNotExist")

    def _work(self, body: Json) -> Work:
        if work := self.work.get(body.get("AssignmentId", "")):
            return work
        raise RuleError("That assignment does not exist.", "AssignmentDoesNotExist")

    def _refuse_repeat(self, body: Json, code: str = "") -> None:
        used, result = self.tokens.get(body.get("UniqueRequestToken", ""), (0, ""))
        if time.time() - used < DAY:
            raise RuleError(f"This request has already been processed, as {result}.", code)

    def _remember(self, body: Json, result: str) -> None:
        if token := body.get("UniqueRequestToken"):
            self.tokens[token] = time.time(), result


def _check(body: Json, shape: Any) -> None:
    if wrong := list(violations(body, shape, "The request")):
        raise RuleError(" ".join(wrong))
    for name in LIMITS.keys() & body.keys():
        least, most = LIMITS[name]
        if not least <= (body[name] if isinstance(body[name], int) else len(body[name])) <= most:
            raise RuleError(f"{name} is outside its limits of {least} and {most}.")


def _require_submitted(work: Work) -> None:
    if work.status != Status.SUBMITTED:
        raise RuleError("This needs a status of: Submitted", "InvalidAssignmentState")


def _page(body: Json, name: str, items: list[Json]) -> Json:
    """A full page always has a token, even if nothing follows it."""
    start, size = int(body.get("NextToken", 0)), body.get("MaxResults", 10)
    page = items[start : start + size]
    more = {"NextToken": str(start + size)} if len(page) == size else {}
    return {name: page, "NumResults": len(page), **more}


def _reply(status: int, data: Json) -> Reply:
    return json_reply(status, data, "application/x-amz-json-1.1")


def _cents(amount: str) -> int:
    return int(Decimal(amount) * 100)


def _new_id() -> str:
    return secrets.token_hex(15).upper()
