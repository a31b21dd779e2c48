"""Which function reads which queue, and how. A test holds this equal to the SAM template."""

import importlib
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from typing import Any, NamedTuple

from whyred.ports.storage import QueueName

FUNCTIONS = ("intake", *QueueName, "reconcile", "api")
RECONCILE_EVERY = timedelta(minutes=5)


class Trigger(NamedTuple):
    batch_size: int
    visibility_timeout: int  # seconds until the messages of a function that died come back
    concurrency: int


TRIGGERS = {
    QueueName.DOWNLOAD: Trigger(batch_size=10, visibility_timeout=360, concurrency=10),
    QueueName.CLASSIFY: Trigger(batch_size=5, visibility_timeout=360, concurrency=10),
    QueueName.TRACK: Trigger(batch_size=10, visibility_timeout=180, concurrency=10),
    QueueName.NOTIFY: Trigger(batch_size=1, visibility_timeout=180, concurrency=5),
}
TIMEOUTS = {
    "intake": timedelta(seconds=10),
    QueueName.DOWNLOAD: timedelta(seconds=300),
    QueueName.CLASSIFY: timedelta(seconds=300),
    QueueName.TRACK: timedelta(seconds=120),
    QueueName.NOTIFY: timedelta(seconds=120),
    "reconcile": timedelta(seconds=240),
    "api": timedelta(seconds=30),
}


@cache
def handler_of(function: str) -> Callable[[dict[str, Any], Any], Any]:
    module = importlib.import_module(f"whyred_functions.{function}.handler")
    handler: Callable[[dict[str, Any], Any], Any] = module.handler
    return handler
