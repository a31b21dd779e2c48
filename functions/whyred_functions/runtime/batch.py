"""Turns a function that works on one message into an SQS handler with partial batch failures."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from pydantic import TypeAdapter, ValidationError

from whyred.errors import TryLater, WhyredError
from whyred.ports.limits import FIFO_QUEUES
from whyred.ports.storage import QueueName
from whyred.telemetry import correlate, logger, metrics
from whyred_functions.runtime.retries import LONG_WAIT, LONGEST_BACKOFF, Postponement, TryCounter, backoff
from whyred_functions.runtime.services import Services, current_services

Work = Callable[[Any, Services], None]
Handler = Callable[[dict[str, Any], Any], PartialItemFailureResponse]

_KILLED_ITS_FUNCTION = "its function timed out or ran out of memory on every try"
_LAST_SHARE_OF_TIME = 0.25  # of an invocation, in which no further message is begun
_SLOW_MESSAGE = timedelta(seconds=5)


def sqs_handler(queue: QueueName, message_type: Any, work: Work) -> Handler:
    """`TryLater` from `work` delays the message. Any other error is retried, and then dead-letters it."""
    reader = cache(lambda: TypeAdapter[Any](message_type))

    def handler(event: dict[str, Any], context: Any) -> PartialItemFailureResponse:
        batch = _Batch(queue, reader(), work, context)
        # Not Powertools' FIFO processor: it leaves the messages it skips hidden for the whole visibility
        # timeout, and their group blocked with them. A processor keeps state, so threads cannot share one.
        processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)
        if queue not in FIFO_QUEUES:  # what has failed before is the likeliest to be slow
            event = {**event, "Records": sorted(event["Records"], key=_is_retry)}
        try:
            return process_partial_response(event, batch.handle, processor)
        finally:
            correlate(None)
            metrics.flush_metrics()

    return handler


class _NotDone(Exception):
    """Makes the processor report the record as failed."""


class _Batch:
    def __init__(self, queue: QueueName, reader: TypeAdapter[Any], work: Work, context: Any) -> None:
        self._queue, self._reader, self._work, self._services = queue, reader, work, current_services()
        self._time_left: Callable[[], int] = getattr(context, "get_remaining_time_in_millis", lambda: 1)
        self._reserve = self._time_left() * _LAST_SHARE_OF_TIME
        self._held_groups: dict[str | None, int] = {}
        self._scattered_waits: Iterator[int] | None = None

    def handle(self, record: SQSRecord) -> None:
        group = record.attributes.message_group_id
        if group in self._held_groups:
            wait: int | None = self._held_groups[group]
        elif self._time_left() < self._reserve:
            wait = 0
        elif self._scattered_waits:
            wait = next(self._scattered_waits)
        else:
            began = self._services.clock()
            wait = self._process(record)
            if self._queue not in FIFO_QUEUES and self._services.clock() - began >= _SLOW_MESSAGE:
                # Slow messages come in crowds. The rest return a second apart, to different invocations.
                self._scattered_waits = count()
        _measure_age(self._services.clock() - _sent_at(record) + timedelta(seconds=wait or 0))
        if wait is None:
            return
        if self._queue in FIFO_QUEUES:
            self._held_groups[group] = wait
        with suppress(WhyredError):  # it then comes back after the queue's visibility timeout
            self._services.queue.postpone(self._queue, record.receipt_handle, wait)
        raise _NotDone

    def _process(self, record: SQSRecord) -> int | None:
        """Return the seconds until the message should come back, or None if it is done or dead-lettered."""
        receives = int(record.attributes.approximate_receive_count)
        counter = TryCounter(self._services, self._queue, record.message_id, receives)
        correlate(None)
        try:
            return self._try(record, counter)
        except TryLater as delay:
            wait, reason = backoff(delay, receives), str(delay)[:200]
            logger.info("delayed", queue=self._queue, reason=reason, seconds=wait)
            due_at = self._services.clock() + timedelta(seconds=wait)
            with suppress(TryLater):  # the first reason says how long to wait
                counter.postponed(Postponement(sent_at=_sent_at(record), due_at=due_at, reason=reason))
            return wait
        except Exception as error:
            logger.error("cannot be dead-lettered", error=_summary(error))
            return LONGEST_BACKOFF

    def _try(self, record: SQSRecord, counter: TryCounter) -> int | None:
        try:
            message = self._reader.validate_json(record.body)
        except ValidationError as error:
            self._dead_letter(record, f"unreadable: {_invalid_fields(error)}")
            return None
        correlate(message.correlation_id)
        if not counter.begin():
            self._dead_letter(record, _KILLED_ITS_FUNCTION)
            return None
        try:
            self._work(message, self._services)
        except TryLater:
            raise
        except Exception as error:
            logger.debug("traceback", exc_info=True)
            if (wait := counter.failed()) is None:
                self._dead_letter(record, _summary(error), _detail(error))
            else:
                logger.warning("failed", error=_summary(error), seconds=wait)
            return wait
        return None

    def _dead_letter(self, record: SQSRecord, summary: str, detail: str = "") -> None:
        group = record.attributes.message_group_id
        self._services.queue.dead_letter(self._queue, record.body, group=group, error=summary + detail)
        logger.error("dead-lettered", queue=self._queue, error=summary)


def _is_retry(record: dict[str, Any]) -> bool:
    return int(record["attributes"]["ApproximateReceiveCount"]) > 1


def _sent_at(record: SQSRecord) -> datetime:
    return datetime.fromtimestamp(float(record.attributes.sent_timestamp) / 1000, UTC)


def _measure_age(age: timedelta) -> None:
    """SQS's own metric leaves out a standard queue's messages from their third receive on.

    Metrics are billed as log lines, so short waits go unreported.
    """
    if age > LONG_WAIT:
        metrics.add_metric("MessageAge", "Seconds", age.total_seconds())


def _summary(error: Exception) -> str:
    """Describe an error for the function's log. Only whyred's own are sure not to quote a job's log."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if "whyred" in frame.filename]
    places = " < ".join("/".join(Path(f.filename).parts[-2:]) + f":{f.lineno}" for f in ours[:-3:-1])
    summary = f"{type(error).__name__} at {places}"
    if isinstance(error, ValidationError):
        return f"{summary}: {_invalid_fields(error)}"
    return f"{summary}: {str(error)[:200]}" if isinstance(error, WhyredError) else summary


def _detail(error: Exception) -> str:
    if isinstance(error, WhyredError | ValidationError):
        return ""
    from whyred.logs.redaction import redact

    return f": {redact(str(error)[:2000])[:500]}"


def _invalid_fields(error: ValidationError) -> str:
    problems = error.errors(include_input=False)[:3]
    return "; ".join(f"{'.'.join(map(str, p['loc']))[:80] or 'body'} {p['type']}" for p in problems)
