"""How long the grid takes over HTTP from the embedded store: python -m benchmarks.grid_speed

Exits 1 if the page's median is half a second or more.
"""

import argparse
import gzip
import secrets
import sys
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from benchmarks.query_history import NOW, REPOSITORY, write_history
from whyred.config import Config
from whyred.oncall import access
from whyred.ports.storage import SecretName
from whyred_cli.host.http import LOOPBACK, serve_dashboard
from whyred_cli.host.services import EmbeddedServices, SettableClock

GOAL_SECONDS = 0.5
SHOWN_COMMITS = 50


def fetch(connection, address, cookie=""):
    connection.request("GET", address, headers={"Cookie": cookie, "Accept-Encoding": "gzip"})
    answer = connection.getresponse()
    return answer, answer.read()


def measure(connection, cookie, address, rounds):
    """Prints the times, and returns their median and the text. The first request is reported apart."""
    wall, processor = [], []
    for _ in range(rounds + 1):
        started = time.perf_counter(), time.process_time()
        answer, body = fetch(connection, address, cookie)
        wall.append(time.perf_counter() - started[0])
        processor.append(time.process_time() - started[1])
        if answer.status != 200:
            sys.exit(f"{address} answered {answer.status}")
    text = gzip.decompress(body).decode()
    print(
        f"{address}: first {wall[0] * 1000:.0f} ms, median {median(wall[1:]) * 1000:.0f} ms "
        f"({median(processor[1:]) * 1000:.0f} ms of processor time), slowest {max(wall[1:]) * 1000:.0f} ms; "
        f"{len(text) // 1000:,} kB, sent as {len(body) // 1000:,} kB"
    )
    return median(wall[1:]), text


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=300, choices=range(20, 301), metavar="20..300")
    parser.add_argument("--rounds", type=int, default=15)
    options, key = parser.parse_args(), secrets.token_hex(32)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(EmbeddedServices(Path(folder), SettableClock(NOW), durable=False)) as services,
        serve_dashboard(services) as server,
        closing(HTTPConnection(LOOPBACK, server.port)) as connection,
    ):
        services.config, services.secrets[SecretName.API] = Config(), {"session_key": key}
        write_history(services.table, services.clock, commits=2 * SHOWN_COMMITS, jobs=options.jobs)
        signed_in, _ = fetch(connection, access.sign_in_link("", key, "benchmark", NOW))
        cookie = signed_in.getheader("set-cookie").partition(";")[0]
        seconds, page = measure(connection, cookie, f"/r/{REPOSITORY.name}/grid", options.rounds)
        measure(connection, cookie, f"/api/v1/repos/{REPOSITORY.name}/grid", options.rounds)
    if (cells := page.count("<td class=")) != SHOWN_COMMITS * options.jobs:
        sys.exit(f"the page has {cells} cells, not {SHOWN_COMMITS} by {options.jobs}")
    sys.exit(seconds >= GOAL_SECONDS)


if __name__ == "__main__":
    main()
