"""Moves a clock from one piece of due work to the next, so that days pass in seconds."""

import heapq
from collections.abc import Callable, Collection
from datetime import datetime, timedelta
from itertools import count

from whyred.ports.storage import QueueName
from whyred_cli.host.host import Host
from whyred_cli.host.idle_time import IdleTime
from whyred_cli.host.services import SettableClock
from whyred_cli.host.wiring import RECONCILE_EVERY

Step = Callable[[], object]


class Timeline:
    """Runs one invocation at a time, and an invocation takes no time."""

    timeouts = 0  # invocations that were killed at their time limit

    def __init__(
        self,
        host: Host,
        clock: SettableClock,
        *,
        queues: Collection[QueueName] = tuple(QueueName),
        reconcile: bool = True,
    ) -> None:
        self._host, self._clock, self._queues = host, clock, queues
        self._agenda: list[tuple[datetime, int, Step]] = []
        self._order = count()
        self.idle_time: IdleTime | None = None  # without it, no tick is left out
        if reconcile:
            self._schedule_tick()

    def schedule(self, moment: datetime, step: Step) -> None:
        """Take a step when the clock reaches `moment`. Steps at the same moment keep their order."""
        heapq.heappush(self._agenda, (moment, next(self._order), step))

    def start(self, function: str, invocation: Step) -> None:
        """Begin an invocation of `function` now."""
        invocation()

    def run_until(self, end: datetime) -> None:
        while True:
            due, planned = self._drain(), self._agenda[0][0] if self._agenda else None
            upcoming = min((moment for moment in (due, planned) if moment), default=None)
            self._clock.now = max(self._clock.now, min(upcoming or end, end))
            if upcoming is None or upcoming > end:
                return
            if upcoming == planned:
                heapq.heappop(self._agenda)[2]()

    def run_until_idle(self, at_most: timedelta) -> None:
        end = self._clock.now + at_most
        while (busy_until := self._next_work()) and busy_until <= end:
            self.run_until(busy_until)

    def _drain(self) -> datetime | None:
        """Run the queued work that is due, and return when more will be."""
        return self._host.drain(self._queues)

    def _next_work(self) -> datetime | None:
        return self._drain()

    def _schedule_tick(self) -> None:
        now = self._clock.now
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        self.schedule(midnight + ((now - midnight) // RECONCILE_EVERY + 1) * RECONCILE_EVERY, self._tick)

    def _tick(self) -> None:
        self._schedule_tick()
        if self.idle_time is None or self.idle_time.needs_tick(self._clock.now):
            self.start("reconcile", self._reconcile)

    def _reconcile(self) -> None:
        began, answer = self._clock.now, self._host.reconcile()
        if self.idle_time:
            self.idle_time.note_tick(began, answer)
