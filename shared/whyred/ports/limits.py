"""DynamoDB's and SQS's limits. Both hosts check them, so what works on a laptop works deployed."""

import re
from collections.abc import Iterable, Iterator, Sequence

from whyred.errors import BadInput
from whyred.ports.storage import Item, Outgoing, QueueName

MAX_ITEM_BYTES = 400 * 1024
MAX_PK_BYTES = 2048
MAX_SK_BYTES = 1024
MAX_MESSAGE_BYTES = 1024 * 1024
MAX_DELAY_SECONDS = 900
MAX_HIDDEN_SECONDS = 12 * 3600
MAX_BLOB_KEY_BYTES = 1024
KEYS_PER_READ = 100
ITEMS_PER_WRITE = 25
MESSAGES_PER_SEND = 10
FIFO_QUEUES = frozenset({QueueName.TRACK, QueueName.NOTIFY})

_ITEM_OVERHEAD = 48  # the attributes' names and the two numbers
_MAX_ERROR_CHARACTERS = 1000
_NOT_IN_MESSAGES = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_GROUP = re.compile(r"[!-~]{1,128}")


def utf8_size(text: str) -> int:
    try:
        return len(text) if text.isascii() else len(text.encode())
    except UnicodeEncodeError:
        raise BadInput("cannot store text that is not valid Unicode") from None


def item_size(pk: str, item: Item) -> int:
    return utf8_size(pk) + utf8_size(item.sk) + utf8_size(item.body) + _ITEM_OVERHEAD


def check_keys(pk: str, *sort_keys: str | None) -> None:
    if not 0 < utf8_size(pk) <= MAX_PK_BYTES:
        raise BadInput(f"a partition key takes 1 to {MAX_PK_BYTES} bytes: {pk[:80]!r}")
    for sk in sort_keys:
        if sk is not None and not 0 < utf8_size(sk) <= MAX_SK_BYTES:
            raise BadInput(f"a sort key takes 1 to {MAX_SK_BYTES} bytes: {sk[:80]!r} in {pk[:80]!r}")


def check_item(pk: str, item: Item) -> None:
    check_keys(pk, item.sk)
    if item_size(pk, item) > MAX_ITEM_BYTES:
        raise BadInput(f"the item {pk[:80]} / {item.sk[:80]} is larger than {MAX_ITEM_BYTES // 1024} KB")


def final_writes(pk: str, puts: Iterable[Item], deletes: Sequence[str]) -> dict[str, Item | None]:
    """Check a batch and return what each key ends up holding: DynamoDB refuses a key given twice."""
    check_keys(pk, *deletes)
    writes: dict[str, Item | None] = {}
    for item in puts:
        check_item(pk, item)
        writes[item.sk] = item
    return writes | dict.fromkeys(deletes)


def check_blob_key(key: str) -> None:
    # Stricter than S3, because the embedded store makes a path of it.
    if utf8_size(key) > MAX_BLOB_KEY_BYTES or re.search(r"(^|/)\.{0,2}(/|$)|[\\\x00]", key):
        raise BadInput(f"{key[:80]!r} cannot be the key of a stored file")


def check_message(queue: QueueName, body: str, group: str | None, delay: int = 0) -> None:
    if found := _NOT_IN_MESSAGES.search(body):
        raise BadInput(f"a queue message cannot hold the character {found[0]!a}")
    if not 0 < utf8_size(body) <= MAX_MESSAGE_BYTES:
        raise BadInput(f"a queue message takes 1 byte to {MAX_MESSAGE_BYTES // 1024} KB")
    if not 0 <= delay <= MAX_DELAY_SECONDS:
        raise BadInput(f"a message can be delayed by 0 to {MAX_DELAY_SECONDS} seconds, not {delay}")
    if queue in FIFO_QUEUES and delay:
        raise BadInput(f"the {queue} queue is FIFO and takes no delay")
    if queue in FIFO_QUEUES and not _GROUP.fullmatch(group or ""):
        raise BadInput(f"the {queue} queue needs a group of 1 to 128 visible ASCII characters")


def message_batches(messages: Iterable[Outgoing]) -> Iterator[list[Outgoing]]:
    """Split messages into calls. A whole call has the same size limit as one message."""
    batch: list[Outgoing] = []
    size = 0
    for message in messages:
        if batch and (len(batch) == MESSAGES_PER_SEND or size + utf8_size(message.body) > MAX_MESSAGE_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(message)
        size += utf8_size(message.body)
    if batch:
        yield batch


def check_postponement(seconds: int) -> None:
    if not 0 <= seconds <= MAX_HIDDEN_SECONDS:
        raise BadInput(f"a message can be postponed by 0 to {MAX_HIDDEN_SECONDS} seconds, not {seconds}")


def error_note(error: str) -> str:
    """Return the reason to keep with a dead letter, cut short and in characters that SQS accepts."""
    return _NOT_IN_MESSAGES.sub("?", error[:_MAX_ERROR_CHARACTERS]) or "unknown"
