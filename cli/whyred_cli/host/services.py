"""The services of a local host."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Protocol

from whyred.adapters.connections import WithClients
from whyred.adapters.local.files import FileBlobs
from whyred.adapters.local.sqlite import Database, SqliteTable
from whyred.adapters.local.sqlite_queues import SqliteQueues
from whyred.clock import Clock
from whyred.config import Config
from whyred.ports.receiving import Broker
from whyred.ports.storage import Blobs, QueueName, SecretName, Table
from whyred.store.stored_config import read_config

DATABASE, BLOBS = "whyred.db", "blobs"


class LocalBroker(Broker, Protocol):
    def next_due(self) -> dict[QueueName, datetime]:
        """Return, for each queue that holds a message, the earliest time at which one may be received."""

    def next_return(self, queue: QueueName) -> datetime | None:
        """Return the earliest time at which a hidden or delayed message may show."""

    def waiting(self) -> int: ...


class SettableClock:
    def __init__(self, now: datetime) -> None:
        self.now = now

    def __call__(self) -> datetime:
        return self.now

    def advance(self, **span: float) -> None:
        self.now += timedelta(**span)


class HeldSecrets(dict[SecretName, Mapping[str, str]]):
    def get(self, name: SecretName, *, fresh: bool = False) -> Mapping[str, str]:  # type: ignore[override]
        return super().get(name, {})


class LocalServices(WithClients):
    """Reads its configuration from the table, unless one is assigned."""

    def __init__(self, clock: Clock, table: Table, blobs: Blobs, queue: LocalBroker) -> None:
        self.clock, self.table, self.blobs, self.queue = clock, table, blobs, queue
        self._secrets = HeldSecrets()
        self._config: Config | None = None

    @property
    def secrets(self) -> HeldSecrets:
        return self._secrets

    @property
    def config(self) -> Config:
        return self._config or read_config(self.table, self.clock)

    @config.setter
    def config(self, config: Config) -> None:
        self._config = config


class EmbeddedServices(LocalServices):
    """Services on SQLite and files in a directory. With `kept` off, the database stays in memory."""

    table: SqliteTable
    blobs: FileBlobs
    queue: SqliteQueues

    def __init__(self, folder: Path, clock: Clock, *, durable: bool = True, kept: bool = True) -> None:
        self.folder = folder
        self._database = database = Database(folder / DATABASE if kept else None, durable=durable)
        blobs = FileBlobs(folder / BLOBS, durable=durable)
        super().__init__(clock, SqliteTable(database), blobs, SqliteQueues(database, clock))

    def close(self) -> None:
        self._database.close()
