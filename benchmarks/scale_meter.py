"""Counts what each function asks of AWS, GitHub and Slack during a replay, in the units that are billed."""

import logging
import math
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from whyred.ports.limits import (
    FIFO_QUEUES,
    ITEMS_PER_WRITE,
    KEYS_PER_READ,
    final_writes,
    item_size,
    message_batches,
    utf8_size,
)
from whyred.telemetry import logger
from whyred_cli.replay import open_replay

NO_GITHUB_LIMITS = {"calls_per_hour": 1_000_000, "writes_per_minute": None, "writes_per_hour": None}


class Meter:
    def __init__(self):
        self.used = defaultdict(Counter)  # by function
        self.peaks = defaultdict(Counter)  # by kind, then by what is limited and the hour
        self.function = "host"

    def add(self, **amounts):
        self.used[self.function].update(amounts)

    def take(self):
        """What was used since the last call."""
        used, self.used = self.used, defaultdict(Counter)
        used.pop("host", None)
        return {str(function): dict(amounts) for function, amounts in used.items()}


class _Table:
    def __init__(self, table, meter, hour):
        self._table, self._meter, self._hour = table, meter, hour

    def get(self, pk, sk):
        item = self._table.get(pk, sk)
        self._read(pk, [item] if item else [])
        return item

    def query(self, pk, **options):
        items = self._table.query(pk, **options)
        self._read(pk, items)
        return items

    def get_many(self, pk, sks):
        sks = list(dict.fromkeys(sks))
        items = self._table.get_many(pk, sks)
        # Each key is billed on its own, as a `get` is.
        units = len(sks) - len(items) + sum(math.ceil(item_size(pk, item) / 4096) for item in items)
        self._meter.add(table_reads=math.ceil(len(sks) / KEYS_PER_READ), read_units=units)
        self._meter.add(**{f"read {pk.partition('#')[0]}": units})
        return items

    def write_many(self, pk, puts=(), deletes=()):
        writes = final_writes(pk, puts, deletes)
        for sk, item in writes.items():
            self._write(pk, sk, item_size(pk, item) if item else 0, calls=0)
        self._meter.add(table_writes=math.ceil(len(writes) / ITEMS_PER_WRITE))
        self._table.write_many(pk, puts, deletes)

    def put(self, pk, item):
        self._write(pk, item.sk, item_size(pk, item))
        self._table.put(pk, item)

    def put_if(self, pk, item, *, revision):
        self._write(pk, item.sk, item_size(pk, item))
        return self._table.put_if(pk, item, revision=revision)

    def delete(self, pk, sk):
        self._write(pk, sk, 0)
        self._table.delete(pk, sk)

    def _read(self, pk, items):
        units = math.ceil(sum(item_size(pk, item) for item in items) / 4096) or 1
        self._meter.add(table_reads=1, read_units=units, **{f"read {pk.partition('#')[0]}": units})

    def _write(self, pk, sk, size, calls=1):
        """Billed by the larger of the old and the new item. Storage bills 100 bytes more for each."""
        old = self._table.get(pk, sk)
        before = item_size(pk, old) if old else 0
        units = math.ceil(max(size, before) / 1024) or 1
        growth = (size and size + 100) - (before and before + 100)
        self._meter.add(table_writes=calls, write_units=units, table_bytes=growth)
        self._meter.add(**{f"write {pk.partition('#')[0]}": units})
        self._meter.peaks["partition_writes"][pk, self._hour()] += units


class _Blobs:
    def __init__(self, blobs, meter):
        self._blobs, self._meter = blobs, meter

    def write(self, key, chunks):
        def counted():
            for chunk in chunks:
                self._meter.add(blob_bytes=len(chunk))
                yield chunk

        self._meter.add(blob_puts=1)
        self._blobs.write(key, counted())

    def read(self, key):
        self._meter.add(blob_gets=1)
        return self._blobs.read(key)

    def exists(self, key):
        self._meter.add(blob_gets=1)
        return self._blobs.exists(key)


class _Queues:
    def __init__(self, queues, meter):
        self._queues, self._meter = queues, meter

    def __getattr__(self, name):
        return getattr(self._queues, name)

    def send(self, queue, body, **options):
        self._meter.add(queue_calls=1, **{_requests(queue): math.ceil(utf8_size(body) / 65536)})
        self._queues.send(queue, body, **options)

    def send_many(self, queue, messages):
        for batch in message_batches(messages):
            size = sum(utf8_size(message.body) for message in batch)
            self._meter.add(queue_calls=1, **{_requests(queue): math.ceil(size / 65536)})
        self._queues.send_many(queue, messages)

    def postpone(self, queue, receipt, seconds):
        self._meter.add(queue_calls=1, **{_requests(queue): 1})
        self._queues.postpone(queue, receipt, seconds)


class _LogBytes(logging.Handler):
    def __init__(self, meter):
        super().__init__()
        self._meter = meter
        self.setFormatter(logger.registered_formatter)

    def emit(self, record):
        self._meter.add(log_bytes=len(self.format(record)) + 26)  # CloudWatch's overhead for an event


@contextmanager
def metered_replay(folder):
    """Gives the replay and its meter. Each job also gets the two webhooks that come before `completed`."""
    meter = Meter()
    with open_replay(folder, github_options=NO_GITHUB_LIMITS) as run, _logging_as_on_lambda(meter):
        services, invoke, deliver = run.services, run.host.invoke, run.deliver

        def hour():
            return int(run.clock().timestamp() // 3600)

        def metered_invoke(function, event):
            meter.function, services.table, before = function, tables[function], outside_calls()
            began = time.thread_time()  # leaves out the stand-ins, which answer on threads of their own
            answer = invoke(function, event)
            calls = outside_calls()
            calls.subtract(before)
            meter.add(invocations=1, cpu_seconds=time.thread_time() - began, **calls)
            if records := event.get("Records"):  # Lambda receives and deletes each batch with one request
                meter.add(messages=len(records), **{_requests(function): 2})
                meter.peaks[f"{function}_groups"].update(
                    (record["attributes"].get("MessageGroupId"), hour()) for record in records
                )
            meter.function = "host"
            return answer

        def outside_calls():
            downloads = run.github.requests["GET storage"]
            return Counter(
                github_calls=run.github.requests.total() - downloads,
                github_downloads=downloads,
                github_writes=len(run.github.writes),
                slack_calls=run.slack.requests.total(),
            )

        def deliver_with_preludes(delivery):
            for action in ("queued", "in_progress") if delivery.event == "workflow_job" else ():
                deliver(replace(delivery, payload={**delivery.payload, "action": action}))
            deliver(delivery)

        # A process remembers reads for each table object. On Lambda no two functions share a process.
        tables = defaultdict(partial(_Table, services.table, meter, hour))
        services.blobs, services.queue = _Blobs(services.blobs, meter), _Queues(services.queue, meter)
        run.host.invoke, run.deliver = metered_invoke, deliver_with_preludes
        yield run, meter


@contextmanager
def _logging_as_on_lambda(meter):
    handler, level, counter = logger.registered_handler, logger.log_level, _LogBytes(meter)
    logger.setLevel(logging.INFO)
    handler.setLevel(logging.WARNING)
    logger.addHandler(counter)
    try:
        yield
    finally:
        logger.removeHandler(counter)
        handler.setLevel(logging.NOTSET)
        logger.setLevel(level)


def _requests(queue):
    return "fifo_requests" if queue in FIFO_QUEUES else "standard_requests"
