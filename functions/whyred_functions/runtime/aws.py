"""The services on AWS."""

import os
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from whyred.adapters.aws.clients import Clients
from whyred.adapters.aws.dynamodb import DynamoTable
from whyred.adapters.aws.s3 import S3Blobs
from whyred.adapters.aws.secrets_manager import ManagedSecrets
from whyred.adapters.aws.sqs import SqsQueues
from whyred.adapters.connections import WithClients
from whyred.clock import Clock, system_clock
from whyred.errors import WhyredError
from whyred.ports.storage import QueueName, SecretName

if TYPE_CHECKING:
    from whyred.config import Config

KEEP_CONFIG_FOR = timedelta(minutes=1)


class Resources(NamedTuple):
    """The names and addresses of a stack's table, bucket, queues and secrets."""

    table: str | None
    bucket: str | None
    queues: Mapping[QueueName, str]
    dead_letters: Mapping[QueueName, str]
    secrets: Mapping[SecretName, str]


class AwsServices(WithClients):
    def __init__(
        self, resources: Resources, clients: Callable[[str], Any] | None = None, clock: Clock = system_clock
    ) -> None:
        self.resources, self.clients, self.clock = resources, clients or Clients(), clock
        self._config: tuple[datetime, Config] | None = None

    @cached_property
    def table(self) -> DynamoTable:
        if not self.resources.table:
            raise WhyredError("the table's name is not set (WHYRED_TABLE)")
        return DynamoTable(self.clients("dynamodb"), self.resources.table)

    @cached_property
    def blobs(self) -> S3Blobs:
        if not self.resources.bucket:
            raise WhyredError("the bucket's name is not set (WHYRED_BUCKET)")
        return S3Blobs(self.clients("s3"), self.resources.bucket)

    @cached_property
    def queue(self) -> SqsQueues:
        return SqsQueues(self.clients("sqs"), self.resources.queues, self.resources.dead_letters)

    @cached_property
    def secrets(self) -> ManagedSecrets:
        return ManagedSecrets(self.clients("secretsmanager"), self.resources.secrets, self.clock)

    @property
    def config(self) -> "Config":
        now = self.clock()
        if self._config is None or now - self._config[0] >= KEEP_CONFIG_FOR:
            from whyred.store.stored_config import read_config

            self._config = now, read_config(self.table, self.clock)
        return self._config[1]


def services_from_environment() -> AwsServices:
    variable = os.environ.get
    return AwsServices(
        Resources(
            table=variable("WHYRED_TABLE"),
            bucket=variable("WHYRED_BUCKET"),
            queues={queue: url for queue in QueueName if (url := variable(f"WHYRED_QUEUE_{queue.name}"))},
            dead_letters={queue: url for queue in QueueName if (url := variable(f"WHYRED_DLQ_{queue.name}"))},
            secrets={name: arn for name in SecretName if (arn := variable(f"WHYRED_SECRET_{name.name}"))},
        )
    )
