"""What both sandboxes have: tasks, the people who take them, a ledger and a worker page."""

import secrets
import threading
import time
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self
from urllib.parse import parse_qsl

from django.template.loader import render_to_string

from hits.platforms.interface import Platform, Status, decimal
from hits.platforms.sandbox.server import Fault, Faults, Reply, Request, make_server

TRIAL_WORKER = "ATRIAL"


class RuleError(Exception):
    """A request breaks one of the platform's rules."""

    def __init__(self, message: str, code: str = "", status: int = 400) -> None:
        super().__init__(message)
        self.code, self.status = code, status


@dataclass(eq=False)
class Task:
    id: str
    title: str
    description: str
    url: str
    reward: int
    places: int
    seconds_allowed: int
    fields: dict[str, Any]  # as they were posted
    status: str = ""
    work: list["Work"] = field(default_factory=list)

    def count(self, *statuses: Status) -> int:
        return sum(work.status in statuses for work in self.work)


@dataclass(eq=False)
class Work:
    id: str
    worker: str
    task: Task = field(repr=False)
    started: float = field(default_factory=time.time)
    submitted: float | None = None
    status: Status = Status.WORKING
    answer: str = ""
    feedback: str = ""


class Entry(NamedTuple):
    """A line in the ledger."""

    work: Work
    is_bonus: bool
    amount: int
    fee: int


class Record(NamedTuple):
    """A worker's history on the platform, which filters are checked against."""

    approval_rate: int = 99
    approvals: int = 5000


class Sandbox(ABC):
    """Serves while it is used as a context manager."""

    client: ClassVar[type[Platform]]
    takes_a_place: ClassVar[tuple[Status, ...]]
    exit_path: ClassVar[str]
    framed: ClassVar[bool]

    def __init__(self, port: int = 0) -> None:
        self.tasks: dict[str, Task] = {}
        self.work: dict[str, Work] = {}  # by ticket: the latest to hold it
        self.records: dict[str, Record] = {}
        self.ledger: list[Entry] = []
        self.funds, self.currency = 10**9, "USD"
        self.faults: Faults = lambda call: None
        self.calls: Counter[str] = Counter()
        self.failed_calls = 0
        self.lock = threading.RLock()
        self._server = make_server(self._answer, port)
        self.endpoint = f"http://127.0.0.1:{self._server.server_port}"
        # Another name than the study's site has, so that browsers treat the two as strangers.
        self.worker_site = f"http://localhost:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def service(self) -> Platform:
        return self.client(self.endpoint, self.worker_site, sandbox=True)

    @property
    def spent(self) -> int:
        return sum(entry.amount + entry.fee for entry in self.ledger)

    def free_places(self, task: Task) -> int:
        return max(task.places - task.count(*self.takes_a_place), 0)

    def offered_to(self, worker: str) -> Task | None:
        tasks = (task for task in self.tasks.values() if self.is_open(task))
        return next((t for t in tasks if self.free_places(t) and self.admits(t, worker)), None)

    def take(self, worker: str) -> Work | None:
        """Take a place, if there is one that this worker may have."""
        with self.lock:
            if not (task := self.offered_to(worker)):
                return None
            work = Work(self.new_ticket(task), worker, task)
            task.work.append(work)
            self.work[work.id] = work
            return work

    def hand_in(self, work: Work, answer: str) -> None:
        if work.status != Status.WORKING:
            raise RuleError("This task is no longer yours to submit.")
        work.status, work.submitted, work.answer = Status.SUBMITTED, time.time(), answer

    def give_back(self, work: Work) -> None:
        work.status = Status.RETURNED

    def pay(self, work: Work, bonus: int = 0) -> None:
        """Pay a bonus or, without one, the reward. Nothing here stops it happening twice."""
        amount = bonus or work.task.reward
        fee = self.fee(amount, None if bonus else work.task)
        if amount + fee > self.funds:
            raise RuleError("There are not enough funds.", "InsufficientFunds")
        self.funds -= amount + fee
        self.ledger.append(Entry(work, bool(bonus), amount, fee))
        if not bonus:
            work.status = Status.APPROVED

    def pass_time(self, seconds: float) -> None:
        """Make everything so much older, then time out and approve what that calls for."""
        with self.lock:
            for work in (work for task in self.tasks.values() for work in task.work):
                work.started -= seconds
                if work.submitted:
                    work.submitted -= seconds
                age = time.time() - (work.submitted or work.started)
                if work.status == Status.WORKING and age > work.task.seconds_allowed:
                    work.status = Status.TIMED_OUT
                if work.status == Status.SUBMITTED and age > self.client.days_to_decide * 86_400:
                    self.pay(work)

    @abstractmethod
    def is_open(self, task: Task) -> bool: ...

    @abstractmethod
    def admits(self, task: Task, worker: str) -> bool: ...

    @abstractmethod
    def fee(self, amount: int, task: Task | None = None) -> int: ...

    @abstractmethod
    def link(self, task: Task, work: Work | None = None) -> str:
        """The study's address for someone who has taken a place, or for a preview."""

    @abstractmethod
    def submit(self, work: Work | None, form: dict[str, str]) -> None:
        """Take what the study's last page sends, from the person doing this work."""

    @abstractmethod
    def new_ticket(self, task: Task) -> str: ...

    @abstractmethod
    def call_name(self, request: Request) -> str:
        """The API call that this is, or an empty string for a page."""

    @abstractmethod
    def call(self, name: str, request: Request) -> Reply: ...

    @abstractmethod
    def failure(self, throttled: bool) -> Reply: ...

    def _answer(self, request: Request) -> Reply | None:
        with self.lock:
            if not (name := self.call_name(request)):
                return self._page(request)
            self.calls[name] += 1
            fault = self.faults(name)
            self.failed_calls += fault is not None
            if fault in (Fault.THROTTLE, Fault.ERROR_BEFORE):
                return self.failure(throttled=fault == Fault.THROTTLE)
            reply = self.call(name, request)
        if fault == Fault.ERROR_AFTER:
            return self.failure(throttled=False)
        return None if fault else reply

    def _page(self, request: Request) -> Reply:
        """The site as one worker sees it. A new ID for each task lets them take several."""
        mine = [
            w
            for task in self.tasks.values()
            for w in task.work
            if w.worker.startswith(TRIAL_WORKER)
        ]
        current = next((work for work in mine if work.status == Status.WORKING), None)
        newcomer = TRIAL_WORKER + secrets.token_hex(4).upper()
        context: dict[str, Any] = {"name": self.client.name, "framed": self.framed}
        if request.path == self.exit_path:
            try:
                self.submit(current, request.query | dict(parse_qsl(request.body.decode())))
            except RuleError as error:
                return _html("submitted", context | {"problem": error}, error.status)
            return _html("submitted", context)
        if request.method == "POST":
            if request.path == "/take" and not current:
                self.take(newcomer)
            elif request.path == "/return" and current:
                self.give_back(current)
            return Reply(303, headers={"Location": "/"})
        if request.path not in ("/", "/submissions"):
            return Reply(404)
        if task := current.task if current else self.offered_to(newcomer):
            context |= {
                "task": task,
                "reward": f"{decimal(task.reward)} {self.currency}",
                "link": self.link(task, current),
            }
        paid = Counter[Work]()
        for entry in self.ledger:
            paid[entry.work] += entry.amount
        history = [(work, decimal(paid[work])) for work in mine if work is not current]
        return _html("work", context | {"current": current, "history": history})


def _html(page: str, context: dict[str, Any], status: int = 200) -> Reply:
    body = render_to_string(f"sandbox/{page}.html", context)
    return Reply(status, body, {"Content-Type": "text/html; charset=utf-8"})
