"""What the handlers need from a host. Throttling and outages raise `TryLater`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol


class Item(NamedTuple):
    sk: str
    body: str
    revision: int = 0
    expires_at: int | None = None  # epoch seconds; expired items may stay readable, as on DynamoDB


class Table(Protocol):
    """Reads are strongly consistent. Sort keys are ordered by their UTF-8 bytes."""

    def get(self, pk: str, sk: str) -> Item | None: ...

    def get_many(self, pk: str, sks: Iterable[str]) -> list[Item]:
        """Return the items that exist, in the order of `sks` and each once. One call reads 100 keys."""

    def put(self, pk: str, item: Item) -> None: ...

    def write_many(self, pk: str, puts: Sequence[Item] = (), deletes: Sequence[str] = ()) -> None:
        """Act as `put` for each item and then `delete` for each key. One call writes 25.

        This is no transaction: after an error, any of the writes may have happened.
        """

    def put_if(self, pk: str, item: Item, *, revision: int | None) -> bool:
        """Write only if the stored item has this revision; with None, only if nothing is stored."""

    def delete(self, pk: str, sk: str) -> None: ...

    def query(
        self,
        pk: str,
        *,
        first: str | None = None,
        last: str | None = None,
        descending: bool = False,
        limit: int | None = None,
    ) -> list[Item]:
        """Return the items with `first <= sk <= last`, from as many pages as it takes."""


class Blobs(Protocol):
    def write(self, key: str, chunks: Iterable[bytes]) -> None:
        """Store a stream in constant memory. If `chunks` raises, nothing is stored."""

    def read(self, key: str) -> Iterator[bytes] | None: ...

    def exists(self, key: str) -> bool: ...


class QueueName(StrEnum):
    """Each queue is read by the function of the same name. `track` and `notify` are FIFO."""

    DOWNLOAD = "download"
    CLASSIFY = "classify"
    TRACK = "track"
    NOTIFY = "notify"


class Outgoing(NamedTuple):
    """A message for `send_many`, with the options of `send`."""

    body: str
    group: str | None = None
    delay: int = 0


class Queue(Protocol):
    def send(self, queue: QueueName, body: str, *, group: str | None = None, delay: int = 0) -> None:
        """Send a message. FIFO queues need a group and take no delay. Equal messages are all delivered."""

    def send_many(self, queue: QueueName, messages: Sequence[Outgoing]) -> None:
        """Act as `send` for each message. One call sends 10; after an error, some may have been sent."""

    def postpone(self, queue: QueueName, receipt: str, seconds: int) -> None:
        """Set when a received message that is reported as failed comes back."""

    def dead_letter(self, queue: QueueName, body: str, *, group: str | None, error: str) -> None:
        """Put a copy of a message that can never succeed in the queue's dead-letter queue."""

    def bury(self, queue: QueueName, body: str, *, group: str | None, error: str) -> None:
        """The former name of `dead_letter`."""


class SecretName(StrEnum):
    WEBHOOK = "webhook"  # current, previous
    GITHUB = "github"  # app_id and private_key, or token
    SLACK = "slack"  # bot_token or webhook_url
    API = "api"  # slack_signing_secret, previous_slack_signing_secret, session_key
    CHANNELS = "channels"  # by destination, such as "pagerduty:on-call": its key or signing secret


class Secrets(Protocol):
    def get(self, name: SecretName, *, fresh: bool = False) -> Mapping[str, str]:
        """Return a secret, which is empty if never set. `fresh` skips the cache, a few times a minute."""
