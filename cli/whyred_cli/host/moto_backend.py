"""The AWS adapters on moto, in this process and on the replay's clock."""

import copy
import json
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any
from unittest.mock import patch

import botocore.session
from botocore.config import Config
from moto.core.base_backend import BackendDict
from moto.core.botocore_stubber import BotocoreStubber

from whyred.adapters.aws.dynamodb import DynamoTable
from whyred.adapters.aws.s3 import S3Blobs
from whyred.adapters.aws.sqs import SqsQueues
from whyred.clock import Clock
from whyred.ports.limits import FIFO_QUEUES, MAX_MESSAGE_BYTES
from whyred.ports.receiving import MAX_RECEIVES, Received
from whyred.ports.storage import Outgoing, QueueName
from whyred_cli.host.services import LocalServices

REGION = "us-east-1"
_NOWHERE = "http://127.0.0.1:9"  # a request that moto did not answer must not leave the machine
_LONGEST_RETENTION = 14 * 24 * 3600


@cache
def moto_client(service: str) -> Any:
    client = botocore.session.get_session().create_client(
        service,
        REGION,
        endpoint_url=_NOWHERE,
        aws_access_key_id="test",
        aws_secret_access_key="test",
        config=Config(retries={"total_max_attempts": 1}, proxies={}),
    )
    client.meta.events.register("before-send", partial(_answer, client.meta.service_model.endpoint_prefix))
    client.meta.events.register("before-parameter-build.sqs.ReceiveMessage", _never_wait)
    return client


@contextmanager
def moto_services(clock: Clock) -> Iterator[LocalServices]:
    with patch("moto.core.utils.utcnow", _MotoClock(clock)):
        try:
            name = f"whyred-{uuid.uuid4().hex[:12]}"
            yield LocalServices(clock, _new_table(name), _new_bucket(name), _new_queues(name, clock))
        finally:
            BackendDict.reset()


class ClockedSqs(SqsQueues):
    """Also notes when each message is due, which SQS does not tell, so that the clock can jump there."""

    def __init__(
        self, urls: Mapping[QueueName, str], dead_letter_urls: Mapping[QueueName, str], clock: Clock
    ) -> None:
        super().__init__(moto_client("sqs"), urls, dead_letter_urls)
        self._clock = clock
        self._held = Counter[QueueName]()
        self._due: defaultdict[QueueName, set[datetime]] = defaultdict(set)

    def send(self, queue: QueueName, body: str, *, group: str | None = None, delay: int = 0) -> None:
        super().send(queue, body, group=group, delay=delay)
        self._held[queue] += 1
        self._note(queue, delay)

    def send_many(self, queue: QueueName, messages: Sequence[Outgoing]) -> None:
        super().send_many(queue, messages)
        self._held[queue] += len(messages)
        for message in messages:
            self._note(queue, message.delay)

    def postpone(self, queue: QueueName, receipt: str, seconds: int) -> None:
        super().postpone(queue, receipt, seconds)
        self._note(queue, seconds)

    def receive(self, queue: QueueName, *, limit: int, hide_for: int) -> list[Received]:
        if batch := super().receive(queue, limit=limit, hide_for=hide_for):
            self._note(queue, hide_for)
        else:
            self._due[queue] = {moment for moment in self._due[queue] if moment > self._clock()}
        return batch

    def acknowledge(self, queue: QueueName, receipts: Sequence[str]) -> None:
        super().acknowledge(queue, receipts)
        self._held[queue] -= len(receipts)
        if not self._held[queue]:
            self._due[queue].clear()

    def next_due(self) -> dict[QueueName, datetime]:
        return {queue: min(moments) for queue, moments in self._due.items() if moments}

    def next_return(self, queue: QueueName) -> datetime | None:
        return min((moment for moment in self._due[queue] if moment > self._clock()), default=None)

    def waiting(self) -> int:
        return self._held.total()

    def _note(self, queue: QueueName, seconds: int) -> None:
        # A second more: moto shows a message only after its time, not at it.
        self._due[queue].add(self._clock() + timedelta(seconds=seconds and seconds + 1))


class _MotoClock:
    """Advances a microsecond on each reading while the replay's clock stands still, as moto requires."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._last = clock, datetime.min.replace(tzinfo=clock().tzinfo)

    def __call__(self) -> datetime:
        self._last = max(self._clock(), self._last + timedelta(microseconds=1))
        return self._last.replace(tzinfo=None)


def _answer(host: str, request: Any, **_: Any) -> Any:
    stubber = BotocoreStubber()
    stubber.enabled = True
    # moto tells the services apart by AWS's host names.
    renamed = copy.copy(request)
    renamed.url = request.url.replace(_NOWHERE, f"https://{host}.{REGION}.amazonaws.com", 1)
    return stubber("before-send", renamed)


def _never_wait(params: dict[str, Any], **_: Any) -> None:
    params["WaitTimeSeconds"] = 0  # on a clock that stands, a long poll would never end


def _new_table(name: str) -> DynamoTable:
    client = moto_client("dynamodb")
    client.create_table(
        TableName=name,
        BillingMode="PAY_PER_REQUEST",
        KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
        AttributeDefinitions=[{"AttributeName": key, "AttributeType": "S"} for key in ("pk", "sk")],
    )
    return DynamoTable(client, name)


def _new_bucket(name: str) -> S3Blobs:
    moto_client("s3").create_bucket(Bucket=name)
    return S3Blobs(moto_client("s3"), name)


def _new_queues(name: str, clock: Clock) -> ClockedSqs:
    client = moto_client("sqs")

    def create(queue: QueueName, role: str, **attributes: str) -> str:
        attributes |= {
            "MessageRetentionPeriod": str(_LONGEST_RETENTION),
            "MaximumMessageSize": str(MAX_MESSAGE_BYTES),
        } | ({"FifoQueue": "true"} if queue in FIFO_QUEUES else {})
        full_name = f"{name}-{queue}-{role}" + (".fifo" if queue in FIFO_QUEUES else "")
        return str(client.create_queue(QueueName=full_name, Attributes=attributes)["QueueUrl"])

    def redrive_policy(url: str) -> str:
        arn = client.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
        return json.dumps({"deadLetterTargetArn": arn, "maxReceiveCount": MAX_RECEIVES})

    dead = {queue: create(queue, "dead") for queue in QueueName}
    live = {queue: create(queue, "live", RedrivePolicy=redrive_policy(dead[queue])) for queue in QueueName}
    return ClockedSqs(live, dead, clock)
