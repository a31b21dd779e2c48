"""Plays Lambda's part: hands the handlers their events and acts on their answers."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import Any

from whyred.ports.receiving import Received
from whyred.ports.storage import QueueName
from whyred.telemetry import logger
from whyred_cli.host.events import Context, Event, scheduled_event, sqs_event
from whyred_cli.host.services import LocalServices
from whyred_cli.host.wiring import TRIGGERS, handler_of
from whyred_functions.runtime.services import Services, use_services

_MOST_ERRORS_KEPT = 100


class Host:
    def __init__(self, services: LocalServices) -> None:
        self.services = services
        self.errors: list[tuple[str, Exception]] = []  # what handlers raised, by function
        self.context_of: Callable[[str], Context] = Context

    def invoke(self, function: str, event: Event) -> Any:
        """Return the handler's answer, or None if it raised."""
        handler_of(function)  # one that cannot be imported ends the run: no retry would mend it
        try:
            return self._call(function, event, self.services)
        except Exception as error:
            logger.exception("a function failed", function=function)
            self.errors = [*self.errors[1 - _MOST_ERRORS_KEPT :], (function, error)]
            return None

    def reconcile(self) -> Any:
        return self.invoke("reconcile", scheduled_event(self.services.clock()))

    def poll(self, queue: QueueName) -> int:
        """Run one batch, and return its size."""
        if batch := self.receive(queue):
            self.run_batch(queue, batch)
        return len(batch)

    def run_batch(self, queue: QueueName, batch: Sequence[Received]) -> None:
        self.acknowledge(queue, batch, self.invoke(queue, sqs_event(queue, batch)))

    def receive(self, queue: QueueName) -> list[Received]:
        trigger = TRIGGERS[queue]
        return self.services.queue.receive(
            queue, limit=trigger.batch_size, hide_for=trigger.visibility_timeout
        )

    def acknowledge(self, queue: QueueName, batch: Sequence[Received], answer: Any) -> None:
        """Delete the messages that the handler finished. Without an answer, all come back."""
        if answer is not None:
            failed = {failure["itemIdentifier"] for failure in answer["batchItemFailures"]}
            self.services.queue.acknowledge(queue, [each.receipt for each in batch if each.id not in failed])

    def drain(self, queues: Collection[QueueName] = tuple(QueueName)) -> datetime | None:
        """Run all work that is due, and the work that it queues. Return the time at which more is due."""
        while True:
            due = {queue: at for queue, at in self.services.queue.next_due().items() if queue in queues}
            now = self.services.clock()
            if not (ready := [queue for queue in QueueName if queue in due and due[queue] <= now]):
                return min(due.values(), default=None)
            while self.poll(ready[0]) == TRIGGERS[ready[0]].batch_size:
                pass

    def _call(self, function: str, event: Event, services: Services) -> Any:
        use_services(services)
        return handler_of(function)(event, self.context_of(function))
