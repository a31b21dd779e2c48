"""The queues on SQS."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from whyred.adapters.aws.clients import aws_errors
from whyred.errors import WhyredError
from whyred.ports.limits import (
    FIFO_QUEUES,
    MAX_MESSAGE_BYTES,
    check_message,
    check_postponement,
    error_note,
    message_batches,
    utf8_size,
)
from whyred.ports.receiving import RECEIVED_TOO_OFTEN, DeadLetter, Received
from whyred.ports.storage import Outgoing, QueueName

_BATCH = 10
_HIDE_WHILE_BROWSING = 120
_ERROR = "error"


class SqsQueues:
    def __init__(
        self, client: Any, urls: Mapping[QueueName, str], dead_letter_urls: Mapping[QueueName, str]
    ) -> None:
        self._client, self._urls, self._dead_letter_urls = client, urls, dead_letter_urls

    def send(self, queue: QueueName, body: str, *, group: str | None = None, delay: int = 0) -> None:
        check_message(queue, body, group, delay)
        self._call("send_message", self._url(queue), **_entry(queue, Outgoing(body, group, delay)))

    def send_many(self, queue: QueueName, messages: Sequence[Outgoing]) -> None:
        for message in messages:
            check_message(queue, *message)
        for batch in message_batches(messages):
            entries = {str(number): _entry(queue, message) for number, message in enumerate(batch)}
            request = [{"Id": id_, **entry} for id_, entry in entries.items()]
            answer = self._call("send_message_batch", self._url(queue), Entries=request)
            # A batch can succeed with failed entries. Sent alone, each is retried or raises its error.
            for id_ in sorted(failure["Id"] for failure in answer.get("Failed", [])):
                self._call("send_message", self._url(queue), **entries[id_])

    def postpone(self, queue: QueueName, receipt: str, seconds: int) -> None:
        check_postponement(seconds)
        self._show_in(self._url(queue), receipt, seconds)

    def dead_letter(self, queue: QueueName, body: str, *, group: str | None, error: str) -> None:
        check_message(queue, body, group)
        note = error_note(error)
        # Attributes count towards the size of a message, and the body matters more.
        fits = utf8_size(body) + utf8_size(note) + 100 <= MAX_MESSAGE_BYTES
        attributes = {_ERROR: {"DataType": "String", "StringValue": note}} if fits else {}
        entry = _entry(queue, Outgoing(body, group))
        self._call("send_message", self._dead_letter_url(queue), **entry, MessageAttributes=attributes)

    bury = dead_letter  # its former name

    def receive(self, queue: QueueName, *, limit: int, hide_for: int) -> list[Received]:
        return list(map(_received, self._receive(self._url(queue), limit, hide_for, wait=0)))

    def acknowledge(self, queue: QueueName, receipts: Sequence[str]) -> None:
        for receipt in receipts:
            self._call("delete_message", self._url(queue), ReceiptHandle=receipt)

    def count_dead_letters(self, queue: QueueName) -> int:
        names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
        found = self._call("get_queue_attributes", self._dead_letter_url(queue), AttributeNames=names)
        return sum(int(found["Attributes"][name]) for name in names)

    def dead_letters(self, queue: QueueName) -> list[DeadLetter]:
        with self._browsing(queue) as (letters, _):
            return sorted(letters, key=lambda letter: letter.at)

    def redrive(self, queue: QueueName, ids: Collection[str] | None = None) -> int:
        moved = 0
        with self._browsing(queue) as (letters, receipts):
            for letter in letters:
                if ids is None or letter.id in ids:
                    self.send(queue, letter.body, group=letter.group)
                    self._call(
                        "delete_message", self._dead_letter_url(queue), ReceiptHandle=receipts[letter.id]
                    )
                    del receipts[letter.id]
                    moved += 1
        return moved

    @contextmanager
    def _browsing(self, queue: QueueName) -> Iterator[tuple[Iterator[DeadLetter], dict[str, str]]]:
        """Receive dead letters, since SQS cannot list them. Those left in the receipts are put back."""
        url, receipts = self._dead_letter_url(queue), dict[str, str]()

        def letters() -> Iterator[DeadLetter]:
            # No more than are there now: a letter that is redriven and fails again would come round for ever.
            left = self.count_dead_letters(queue)
            while left > 0 and (found := self._receive(url, min(left, _BATCH), _HIDE_WHILE_BROWSING, wait=1)):
                new = [message for message in found if message["MessageId"] not in receipts]
                receipts.update({message["MessageId"]: message["ReceiptHandle"] for message in found})
                left -= len(found)
                yield from (_dead_letter(queue, message) for message in new)

        try:
            yield letters(), receipts
        finally:
            for receipt in receipts.values():
                self._show_in(url, receipt, 0)

    def _receive(self, url: str, limit: int, hide_for: int, *, wait: int) -> list[Any]:
        found = self._call(
            "receive_message",
            url,
            MaxNumberOfMessages=min(limit, _BATCH),
            VisibilityTimeout=hide_for,
            WaitTimeSeconds=wait,
            MessageSystemAttributeNames=["All"],
            MessageAttributeNames=[_ERROR],
        )
        return list(found.get("Messages", []))

    def _show_in(self, url: str, receipt: str, seconds: int) -> None:
        self._call("change_message_visibility", url, ReceiptHandle=receipt, VisibilityTimeout=seconds)

    def _call(self, operation: str, url: str, **arguments: Any) -> Any:
        with aws_errors():
            return getattr(self._client, operation)(QueueUrl=url, **arguments)

    def _url(self, queue: QueueName) -> str:
        if queue not in self._urls:
            raise WhyredError(f"the address of the {queue} queue is not set")
        return self._urls[queue]

    def _dead_letter_url(self, queue: QueueName) -> str:
        if queue not in self._dead_letter_urls:
            raise WhyredError(f"the address of the {queue} queue's dead letters is not set")
        return self._dead_letter_urls[queue]


def _entry(queue: QueueName, message: Outgoing) -> dict[str, Any]:
    entry: dict[str, Any] = {"MessageBody": message.body}
    if queue in FIFO_QUEUES:
        # Equal bodies are not duplicates: a notice says "look again", and may be needed twice.
        entry |= {"MessageGroupId": message.group, "MessageDeduplicationId": os.urandom(16).hex()}
    elif message.delay:
        entry["DelaySeconds"] = message.delay
    return entry


def _received(message: Any) -> Received:
    attributes = message["Attributes"]
    return Received(
        id=message["MessageId"],
        receipt=message["ReceiptHandle"],
        body=message["Body"],
        group=attributes.get("MessageGroupId"),
        receives=int(attributes["ApproximateReceiveCount"]),
        sent_at=datetime.fromtimestamp(float(attributes["SentTimestamp"]) / 1000, UTC),
    )


def _dead_letter(queue: QueueName, message: Any) -> DeadLetter:
    received = _received(message)
    error = message.get("MessageAttributes", {}).get(_ERROR, {}).get("StringValue", RECEIVED_TOO_OFTEN)
    return DeadLetter(queue, received.id, received.body, received.group, error, received.sent_at)
