"""Reads and time of `status` and the grid, at one length of history and at ten times that.

Exits 1 if the reads differ, or if the grid's page takes half a second to serve.
"""

import argparse
import secrets
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.query_history import NOW, REPOSITORY, write_history
from whyred.oncall import access
from whyred.oncall.questions.grid import grid
from whyred.oncall.questions.reader import open_reader
from whyred.oncall.questions.status import status
from whyred.ports.storage import SecretName
from whyred_cli.host.events import url_event
from whyred_cli.host.services import EmbeddedServices, SettableClock
from whyred_functions.api.handler import handler
from whyred_functions.runtime.services import use_services

GRID_SECONDS = 0.5
REPEATS = 9


class CountingTable:
    def __init__(self, table):
        self._table, self.calls, self.items = table, 0, 0

    def get(self, pk, sk):
        item = self._table.get(pk, sk)
        self.calls, self.items = self.calls + 1, self.items + (item is not None)
        return item

    def get_many(self, pk, sks):
        items = self._table.get_many(pk, sks)
        self.calls, self.items = self.calls + 1, self.items + len(items)
        return items

    def query(self, pk, **options):
        items = self._table.query(pk, **options)
        self.calls, self.items = self.calls + 1, self.items + len(items)
        return items


def questions(services, jobs):
    key = secrets.token_hex(32)
    services.secrets[SecretName.API] = {"session_key": key}
    cookie = f"__Host-whyred-session={access.start_session(key, 'benchmark', NOW)}"
    headers = [("host", "ci.example"), ("cookie", cookie), ("accept-encoding", "gzip")]

    def reader():
        return open_reader(services.table, services.clock, services.config)

    def ask_status():
        assert len(status(reader()).incidents) == 1

    def ask_grid():
        answer = grid(reader())
        assert (len(answer.commits), len(answer.rows), len(answer.incidents)) == (50, jobs, 5)

    def serve_grid():
        answer = handler(url_event("GET", f"/r/{REPOSITORY.name}/grid", headers), None)
        assert answer["statusCode"] == 200, answer["statusCode"]

    return {"status": ask_status, "grid": ask_grid, "grid page": serve_grid}


def measure(commits, jobs):
    """For each question: its table calls, their items, and its median wall and CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        services = EmbeddedServices(Path(folder), SettableClock(NOW), durable=False)
        table, measured = services.table, {}
        write_history(table, services.clock, commits=commits, jobs=jobs)
        use_services(services)
        for name, ask in questions(services, jobs).items():
            services.table = counted = CountingTable(table)
            ask()
            services.table = table
            times = zip(*(timed(ask) for _ in range(REPEATS)), strict=True)
            measured[name] = counted.calls, counted.items, *map(statistics.median, times)
        services.close()
    return measured


def timed(ask):
    wall, cpu = time.perf_counter(), time.process_time()
    ask()
    return time.perf_counter() - wall, time.process_time() - cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=300, choices=range(12, 1001), metavar="12..1000")
    jobs = parser.parse_args().jobs
    short, long = measure(100, jobs), measure(1000, jobs)
    print(f"{'question':<10} {'commits':>7} {'calls':>6} {'items':>7} {'ms':>6} {'CPU ms':>7}")
    for name in short:
        for commits, (calls, items, seconds, cpu) in ((100, short[name]), (1000, long[name])):
            print(f"{name:<10} {commits:>7} {calls:>6} {items:>7} {seconds * 1000:>6.0f} {cpu * 1000:>7.0f}")
    faults = [f"{name} reads more of a longer history" for name in short if short[name][:2] != long[name][:2]]
    if long["grid page"][2] >= GRID_SECONDS:
        faults.append(f"the grid's page takes over {GRID_SECONDS} s")
    sys.exit("; ".join(faults) or 0)


if __name__ == "__main__":
    main()
