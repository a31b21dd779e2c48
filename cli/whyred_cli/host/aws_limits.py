"""A timeline on which calls take time, invocations overlap, and Lambda's timeouts kill.

Each invocation is a greenlet that is suspended while it waits for a call. Only one runs at any moment,
in the order of the clock, so a replay is as repeatable as one without limits.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any, cast

from greenlet import greenlet

from whyred.ports.receiving import Received
from whyred.ports.storage import QueueName
from whyred.telemetry import logger
from whyred_cli.host.charged_ports import (
    BUCKET_CALL,
    OUTSIDE_CALL,
    QUEUE_CALL,
    ChargedPort,
    ChargedQueues,
    ChargedTable,
)
from whyred_cli.host.events import Context, sqs_event
from whyred_cli.host.host import Host
from whyred_cli.host.services import SettableClock
from whyred_cli.host.timeline import Step, Timeline
from whyred_cli.host.wiring import TIMEOUTS, TRIGGERS
from whyred_cli.standins.server import StandIn

_LOOK_AGAIN = timedelta(seconds=1)


class TimedOut(BaseException):
    """Lambda ended the invocation. Not an `Exception`, so that no handler can catch it."""


class _Invocation(greenlet):
    def __init__(self, function: str, work: Step, now: datetime) -> None:
        super().__init__(work)
        self.function, self.began, self.deadline = function, now, now + TIMEOUTS[function]


class LimitedTimeline(Timeline):
    """Takes over the host's ports and the stand-ins' latency. Calls outside an invocation stay free."""

    def __init__(
        self, host: Host, clock: SettableClock, standins: Sequence[StandIn], *, reconcile: bool = True
    ) -> None:
        super().__init__(host, clock, reconcile=reconcile)
        self.calls = Counter[str]()  # by function
        self.longest: dict[str, timedelta] = {}  # each function's longest invocation
        self._current: _Invocation | None = None
        self._running = Counter[str]()
        self._next_poll: dict[QueueName, datetime] = {}
        services = host.services
        services.table = cast(Any, ChargedTable(services.table, self._wait))
        services.blobs = cast(Any, ChargedPort(services.blobs, self._wait, BUCKET_CALL))
        services.queue = cast(Any, ChargedQueues(services.queue, self._wait, self._poll_soon))
        host.context_of = self._context_of
        for standin in standins:
            standin.admit = self.admit_request

    def start(self, function: str, invocation: Step) -> None:
        self._running[function] += 1
        self._resume(_Invocation(function, invocation, self._clock.now))

    def admit_request(self) -> bool:
        """Charge a call to a stand-in, and return whether the caller lived to make it.

        The caller is inside an HTTP client and may hold its locks, so it cannot be suspended here.
        Its clock runs ahead, and the others catch up at its next call to a port.
        """
        if (invocation := self._current) is None:
            return True
        alive = self._clock.now < invocation.deadline
        self.calls[invocation.function] += alive
        self._clock.now = min(self._clock.now + OUTSIDE_CALL, invocation.deadline)
        return alive

    def _wait(self, span: timedelta) -> None:
        """Suspend the current invocation, and let the others run meanwhile."""
        if (invocation := self._current) is None:
            return
        self.calls[invocation.function] += bool(span)
        until = min(self._clock.now + span, invocation.deadline)
        self.schedule(until, partial(self._resume, invocation))
        cast(greenlet, invocation.parent).switch()
        if until == invocation.deadline:  # it stays dead: a `finally` gets no more done than on Lambda
            raise TimedOut

    def _resume(self, invocation: _Invocation) -> None:
        now, function, self._current = self._clock.now, invocation.function, invocation
        try:
            invocation.switch()
        except TimedOut:
            self.timeouts += 1
            logger.error("a function timed out", function=function)
        finally:
            took, self._clock.now, self._current = self._clock.now - invocation.began, now, None
        if invocation.dead:
            self._running[function] -= 1
            self.longest[function] = max(took, self.longest.get(function, took))
            if function in TRIGGERS:
                self._poll_soon(QueueName(function))

    def _context_of(self, function: str) -> Context:
        if (invocation := self._current) is None:
            return Context(function)
        return Context(function, time_left=lambda: invocation.deadline - self._clock.now)

    def _poll_soon(self, queue: QueueName) -> None:
        self._poll_at(queue, self._clock.now + QUEUE_CALL)

    def _poll_at(self, queue: QueueName, moment: datetime) -> None:
        if queue not in self._next_poll or moment < self._next_poll[queue]:
            self._next_poll[queue] = moment
            self.schedule(moment, partial(self._poll, queue, moment))

    def _poll(self, queue: QueueName, planned: datetime) -> None:
        if self._next_poll.get(queue) != planned:  # an earlier poll took its place
            return
        del self._next_poll[queue]
        while self._running[queue] < TRIGGERS[queue].concurrency:
            if not (batch := self._host.receive(queue)):
                if due := self._host.services.queue.next_return(queue):
                    self._poll_at(queue, due)
                return
            self.start(queue, partial(self._work_on, queue, batch))

    def _work_on(self, queue: QueueName, batch: list[Received]) -> None:
        answer = self._host.invoke(queue, sqs_event(queue, batch))
        self._wait(timedelta())  # its clock may have run ahead, even to its deadline
        self._host.acknowledge(queue, batch, answer)

    def _drain(self) -> None:
        """Polls are steps on the agenda here."""

    def _next_work(self) -> datetime | None:
        soon = self._clock.now + _LOOK_AGAIN
        return soon if self._running.total() else min(self._next_poll.values(), default=None)
