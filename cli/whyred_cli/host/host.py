"""Plays Lambda's part: hands the handlers their events and acts on their answers."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from whyred.ports.storage import QueueName
from whyred.telemetry import logger
from whyred_cli.host.events import Context, Event, scheduled_event, sqs_event
from whyred_cli.host.services import LocalServices, SettableClock
from whyred_cli.host.wiring import RECONCILE_EVERY, TRIGGERS, handler_of
from whyred_functions.runtime.services import Services, use_services

_MOST_ERRORS_KEPT = 100


class Host:
    def __init__(self, services: LocalServices) -> None:
        self.services = services
        self.errors: list[tuple[str, Exception]] = []  # what handlers raised, by function

    def invoke(self, function: str, event: Event) -> Any:
        """The handler's answer, or None if it failed."""
        handler_of(function)  # one that cannot be imported ends the run: no retry would mend it
        try:
            return self._call(function, event, self.services)
        except Exception as error:
            logger.exception("a function failed", function=function)
            self.errors = [*self.errors[1 - _MOST_ERRORS_KEPT :], (function, error)]
            return None

    def reconcile(self) -> None:
        self.invoke("reconcile", scheduled_event(self.services.clock()))

    def poll(self, queue: QueueName) -> int:
        """Runs one batch, and returns its size."""
        trigger, broker = TRIGGERS[queue], self.services.queue
        batch = broker.receive(queue, limit=trigger.batch_size, hide_for=trigger.visibility_timeout)
        if batch and (answer := self.invoke(queue, sqs_event(queue, batch))) is not None:
            failed = {failure["itemIdentifier"] for failure in answer["batchItemFailures"]}
            broker.acknowledge(queue, [message.receipt for message in batch if message.id not in failed])
        return len(batch)

    def drain(self, queues: Collection[QueueName] = tuple(QueueName)) -> datetime | None:
        """Runs all that is due, and all that follows from it. Returns when more will be due."""
        while True:
            due = {queue: at for queue, at in self.services.queue.next_due().items() if queue in queues}
            now = self.services.clock()
            if not (ready := [queue for queue in QueueName if queue in due and due[queue] <= now]):
                return min(due.values(), default=None)
            while self.poll(ready[0]) == TRIGGERS[ready[0]].batch_size:
                pass

    def _call(self, function: str, event: Event, services: Services) -> Any:
        use_services(services)
        return handler_of(function)(event, Context(function))


class Timeline:
    """Moves a clock from one piece of due work to the next, so that days pass in seconds."""

    def __init__(
        self,
        host: Host,
        clock: SettableClock,
        *,
        queues: Collection[QueueName] = tuple(QueueName),
        reconcile: bool = True,
    ) -> None:
        self._host, self._clock, self._queues = host, clock, queues
        self._next_tick = _tick_after(clock.now) if reconcile else None

    def run_until(self, end: datetime) -> None:
        while True:
            due = self._host.drain(self._queues)
            upcoming = min((moment for moment in (due, self._next_tick) if moment), default=None)
            self._clock.now = max(self._clock.now, min(upcoming or end, end))
            if upcoming is None or upcoming > end:
                return
            if upcoming == self._next_tick:
                self._next_tick = _tick_after(self._clock.now)
                self._host.reconcile()

    def run_until_idle(self, at_most: timedelta) -> None:
        end = self._clock.now + at_most
        while (due := self._host.drain(self._queues)) and due <= end:
            self.run_until(due)


def _tick_after(moment: datetime) -> datetime:
    midnight = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    return midnight + ((moment - midnight) // RECONCILE_EVERY + 1) * RECONCILE_EVERY
