"""The pipeline as a long-running process: threads for each queue, on the real clock."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from whyred.clock import system_clock
from whyred.errors import BadInput
from whyred.ports.limits import FIFO_QUEUES
from whyred.ports.receiving import Received
from whyred.ports.storage import QueueName, SecretName
from whyred.store.partitions import KEEP_RESULTS
from whyred.store.stored_config import write_config
from whyred.telemetry import logger
from whyred_cli.host.events import Context
from whyred_cli.host.host import Host
from whyred_cli.host.services import EmbeddedServices
from whyred_cli.host.state import claim, config_for_state, session_key_of
from whyred_cli.host.wiring import FUNCTIONS, RECONCILE_EVERY, TIMEOUTS, TRIGGERS, handler_of
from whyred_cli.target import DEFAULT_CONFIG_FILE

_WORKERS = {
    QueueName.DOWNLOAD: 4,
    QueueName.CLASSIFY: 1,
    QueueName.TRACK: 2,
    QueueName.NOTIFY: TRIGGERS[QueueName.NOTIFY].concurrency,  # each destination that hangs takes up one
}
_SLOW_DOWNLOAD_SECONDS = 1
_MOST_SLOW_DOWNLOADS = 60
_IDLE_SECONDS = 0.2  # another process may have queued work, so idle workers poll
_SECONDS_AFTER_FAILURE = 5
_SWEEP_SECONDS = 24 * 3600
_STOP_SECONDS = 5
_HIDE_SECONDS = 3600

RepeatedTask = Callable[[], float]  # returns the seconds to wait before it is done again


class ThreadedHost(Host):
    """A thread cannot be killed at a timeout, so slow work must be kept from spreading to other threads."""

    def __init__(self, services: EmbeddedServices) -> None:
        super().__init__(services)
        self.context_of = self._context_with_deadline
        self._queues = services.queue
        self._download_threads = threading.Semaphore(_MOST_SLOW_DOWNLOADS)

    def poll(self, queue: QueueName) -> int:
        """A slow download only waits for the network, so it is left to finish while its worker goes on."""
        if queue is not QueueName.DOWNLOAD:
            return super().poll(queue)
        if batch := self.receive(queue):
            self._download_threads.acquire()
            thread = threading.Thread(target=self._download, args=(batch,), daemon=True)
            thread.start()
            thread.join(_SLOW_DOWNLOAD_SECONDS)
        return len(batch)

    def receive(self, queue: QueueName) -> list[Received]:
        # Batches save nothing here, and a slow download would hold up the rest of its batch. A message
        # that came back after the usual visibility timeout would take one worker after another.
        limit = TRIGGERS[queue].batch_size if queue in FIFO_QUEUES else 1
        return self._queues.receive(queue, limit=limit, hide_for=_HIDE_SECONDS, retries_last=True)

    def acknowledge(self, queue: QueueName, batch: Sequence[Received], answer: Any) -> None:
        super().acknowledge(queue, batch, answer)
        for message in batch if answer is None else ():
            self.services.queue.postpone(queue, message.receipt, TRIGGERS[queue].visibility_timeout)

    def _download(self, batch: Sequence[Received]) -> None:
        try:
            self.run_batch(QueueName.DOWNLOAD, batch)
        except Exception:
            logger.exception("the store failed")
        finally:
            self._download_threads.release()

    def _context_with_deadline(self, function: str) -> Context:
        clock = self.services.clock
        deadline = clock() + TIMEOUTS[function]
        return Context(function, time_left=lambda: deadline - clock())


@contextmanager
def served_state(
    folder: Path, config: Path | None, secrets: Mapping[SecretName, Mapping[str, str]]
) -> Iterator[EmbeddedServices]:
    """Without `config`, the stored configuration stays in force; a new state takes ./whyred.toml."""
    text = config_for_state(config) if config else None
    with claim(folder, "serve"), closing(EmbeddedServices(folder, system_clock)) as services:
        if text is None and not services.config.repositories:
            if not DEFAULT_CONFIG_FILE.is_file():
                raise BadInput("give --config FILE: a whyred.toml that names the repositories to watch")
            text = config_for_state(DEFAULT_CONFIG_FILE)
        if text is not None:
            write_config(services.table, services.clock, text)
        services.secrets.update(secrets)
        services.secrets[SecretName.API] = {
            **secrets.get(SecretName.API, {}),
            "session_key": session_key_of(folder),
        }
        # What an earlier process had in hand when it was killed is taken up again at once.
        services.queue.reveal()
        services.blobs.remove_unfinished()
        yield services


@contextmanager
def workers(services: EmbeddedServices) -> Iterator[None]:
    for function in FUNCTIONS:
        handler_of(function)  # now, so that no webhook waits for an import
    host, stopping = ThreadedHost(services), threading.Event()

    def poll(queue: QueueName) -> float:
        return 0 if host.poll(queue) else _IDLE_SECONDS

    def reconcile() -> float:
        host.reconcile()
        return RECONCILE_EVERY.total_seconds()

    def sweep() -> float:
        services.table.remove_expired(services.clock().timestamp())
        services.blobs.remove_older_than((services.clock() - KEEP_RESULTS).timestamp())
        return _SWEEP_SECONDS

    polls = [partial(poll, queue) for queue in QueueName for _ in range(_WORKERS[queue])]
    threads = [
        threading.Thread(target=_repeat, args=(task, stopping), daemon=True)
        for task in (*polls, reconcile, sweep)
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        # Work that takes longer is still in its queue, for the next start.
        deadline = time.monotonic() + _STOP_SECONDS
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))


def _repeat(task: RepeatedTask, stopping: threading.Event) -> None:
    wait = 0.0
    while not stopping.wait(wait):
        try:
            wait = task()
        except Exception:
            logger.exception("the store failed")
            wait = _SECONDS_AFTER_FAILURE
