"""An engine with what goes on around its calls: its reports, and the waiting for it."""

import logging
import math
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from . import _native
from ._errors import decode, interrupted

Result = TypeVar("Result")

LOGGER = logging.getLogger("weir")
KEPT_REPORTS = 1000
INCIDENTS_LOGGED_IN_A_MINUTE = 10

# A caller that will not wait may still work for this long, on input that is there already.
WORK_SECONDS = 0.05

# Some waking goes unannounced, such as that by a call which Ctrl-C cut short.
LONGEST_SLEEP_SECONDS = 0.25


class Incident(NamedTuple):
    """Something that can make an answer differ from the exact one."""

    kind: str
    object: str
    position: str
    message: str
    hint: str
    record: bytes | None


class Notice(NamedTuple):
    """A remark that changes no answer."""

    message: str
    hint: str


def log(text: str, hint: str) -> None:
    LOGGER.warning("%s", f"{text}\nhint: {hint}" if hint else text)


class IncidentLog:
    """Logs incidents, and of a flood only the first ones and the count."""

    def __init__(self) -> None:
        self.minute_end = -math.inf
        self.count_in_minute = 0

    def __call__(self, incident: Incident) -> None:
        if time.monotonic() >= self.minute_end:
            self.flush()
            self.minute_end = time.monotonic() + 60
        self.count_in_minute += 1
        if self.count_in_minute <= INCIDENTS_LOGGED_IN_A_MINUTE:
            place = incident.position or incident.object
            log(f"weir: {incident.kind}: {place}: {incident.message}", incident.hint)
        elif self.count_in_minute == INCIDENTS_LOGGED_IN_A_MINUTE + 1:
            log("weir: more incidents follow, which are only counted for the rest of the minute",
                "connect(on_incident=...) gets each one")

    def flush(self) -> None:
        if self.count_in_minute > INCIDENTS_LOGGED_IN_A_MINUTE:
            log(f"weir: {self.count_in_minute - INCIDENTS_LOGGED_IN_A_MINUTE} more incidents", "")
        self.count_in_minute = 0


def log_notice(notice: Notice) -> None:
    log(f"weir: notice: {notice.message}", notice.hint)


class Driver:
    def __init__(self, on_incident: Callable[[Incident], object] | None,
                 on_notice: Callable[[Notice], object] | None) -> None:
        self.reports: deque[tuple[str, tuple[bytes, ...], bytes | None]] = deque()
        self.engine = _native.Engine(self.reports)
        self.incident_log = IncidentLog()
        self.on_incident: Callable[[Incident], object] = on_incident or self.incident_log
        self.on_notice = on_notice or log_notice
        self.incidents: deque[Incident] = deque(maxlen=KEPT_REPORTS)
        self.notices: deque[Notice] = deque(maxlen=KEPT_REPORTS)
        self.incident_count = 0
        self.interrupt_count = 0
        self.delivering_threads: set[int] = set()
        self.sleepers: set[threading.Event] = set()

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        """For a call that may move a query on."""
        try:
            return function(*arguments)
        finally:
            self.settle()

    def settle(self) -> None:
        if self.sleepers:
            self.wake()
        if self.reports:
            self.deliver_reports()

    def wake(self) -> None:
        for sleeper in self.sleepers.copy():
            sleeper.set()

    def deliver_reports(self) -> None:
        """A handler may use the connection. If it raises, the rest wait for the next call."""
        thread = threading.get_ident()
        if thread in self.delivering_threads:
            return
        try:
            self.delivering_threads.add(thread)
            while True:
                try:
                    kind, texts, record = self.reports.popleft()
                except IndexError:
                    return
                self.deliver(kind, [decode(text or b"") for text in texts], record)
        finally:
            self.delivering_threads.discard(thread)

    def deliver(self, kind: str, texts: list[str], record: bytes | None) -> None:
        if kind == "incident":
            incident = Incident._make([*texts, record])
            self.incident_count += 1
            self.incidents.append(incident)
            self.on_incident(incident)
        elif kind == "notice":
            notice = Notice(*texts)
            self.notices.append(notice)
            self.on_notice(notice)
        else:
            sys.stdout.write(texts[0])

    def read_sources(self, timeout: float | None) -> bool:
        def have_ended() -> bool:
            """An idle poll wakes nobody, or two sleepers would keep each other awake."""
            is_idle = self.engine.poll_delay() != 0
            status = self.engine.poll() if is_idle else self.call(self.engine.poll)
            return status == _native.DONE

        return self.call(self.wait_until, have_ended, timeout)

    def wait_until(self, is_ready: Callable[[], bool], timeout: float | None) -> bool:
        """Reads the sources and fires the timers meanwhile. It sleeps with the engine free."""
        start = time.monotonic()
        deadline = math.inf if timeout is None else start + timeout
        interrupt_count = self.interrupt_count
        sleeper = threading.Event()
        try:
            self.sleepers.add(sleeper)
            while not is_ready():
                if self.interrupt_count != interrupt_count:
                    raise interrupted()
                delay_ms = self.engine.poll_delay()
                now = time.monotonic()
                if now >= (deadline if delay_ms else max(deadline, start + WORK_SECONDS)):
                    return False
                if delay_ms == 0:
                    self.call(self.engine.poll)
                else:
                    delay = math.inf if delay_ms < 0 else delay_ms / 1000
                    sleeper.wait(min(delay, deadline - now, LONGEST_SLEEP_SECONDS))
                sleeper.clear()
            return True
        finally:
            self.sleepers.discard(sleeper)
