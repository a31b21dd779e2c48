"""Replays a day of a large project's CI, and derives the monthly bill and the first limit at three sizes.

python -m benchmarks.cost [--jobs 100000] [--save use.json | --load use.json]
"""

import argparse
import json
import resource
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks import cost_model as model
from benchmarks.scale_history import Load, large_history
from benchmarks.scale_meter import metered_replay
from whyred.ports.storage import QueueName

SIZES = (1_000, 100_000, 1_000_000)  # jobs a day
MOST_DOLLARS_A_MILLION = 12
BUSIEST_HOUR = 2  # times the day's average; assumed, since the made-up day is even
COLUMNS = (
    *("invocations", "table_reads", "read_units", "table_writes", "write_units", "table_bytes"),
    *("standard_requests", "fifo_requests", "blob_puts", "blob_gets", "blob_bytes", "log_bytes"),
    *("github_calls", "github_writes", "slack_calls", "cpu_seconds"),
)


def measure(load):
    with tempfile.TemporaryDirectory() as folder:
        large_history(load).write(Path(folder))
        with metered_replay(folder) as (run, meter):
            began = time.monotonic()
            report = run.run().report()
            jobs = [d.payload["workflow_job"] for d in run.recording.deliveries if d.event == "workflow_job"]
            return {
                "jobs": len(jobs),
                "failed": sum(job["conclusion"] == "failure" for job in jobs),
                "seconds": time.monotonic() - began,
                "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
                "lost": report["dead_letters"] + report["handler_errors"] + len(report["refused"]),
                "incidents": len(report["incidents"]),
                "usage": meter.take(),
                "github_routes": dict(run.github.requests.most_common()),
                "busiest": {kind: _busiest_in_a_day(counts) for kind, counts in meter.peaks.items()},
            }


def _busiest_in_a_day(counts):
    by_key = Counter()
    for (key, _), count in counts.items():
        by_key[key] += count
    return max(by_key.values())


def limits(measured):
    """The jobs a day at which each limit is reached in the busiest hour, for one repository."""
    usage, used, busiest = measured["usage"], model.total(measured["usage"]), measured["busiest"]

    def seconds(function):
        return model.seconds_running(function, usage[function])

    def in_one_group(function):
        return seconds(function) * busiest[f"{function}_groups"] / usage[function]["messages"]

    demand_and_hourly_supply = {
        "GitHub's 5,000 calls an hour": (used["github_calls"], 5_000),
        "GitHub's 15,000 calls an hour (Enterprise Cloud)": (used["github_calls"], 15_000),
        "GitHub's 500 writes an hour": (used["github_writes"], 500),
        "One `track` writer for a branch": (in_one_group("track"), 3600),
        "One `notify` writer for a destination": (in_one_group("notify"), 3600),
        "SQS FIFO's 300 sends a second": (usage["track"]["messages"], 300 * 3600),
        "A DynamoDB partition's 1,000 writes a second": (busiest["partition_writes"], 1000 * 3600),
    } | {f"`{name}`'s concurrency": (seconds(name), 3600 * model.most_at_once(name)) for name in QueueName}
    reached = {
        name: measured["jobs"] * supply * 24 / BUSIEST_HOUR / demand
        for name, (demand, supply) in demand_and_hourly_supply.items()
        if demand
    }
    return dict(sorted(reached.items(), key=lambda entry: entry[1]))


def show(measured):
    jobs, usage = measured["jobs"], measured["usage"]
    print(
        f"{jobs:,} jobs, {measured['failed'] / jobs:.1%} failed, {measured['incidents']} incidents, ", end=""
    )
    print(f"{measured['lost']} lost; replayed in {measured['seconds']:.0f} s with {measured['peak_mb']:,} MB")
    used = model.total(usage)
    table(
        ["For 1,000 jobs", *usage, "all"],
        [
            [name, *(f"{each.get(name, 0) * 1000 / jobs:,.1f}" for each in (*usage.values(), used))]
            for name in COLUMNS
        ],
    )
    hot = [(name, count) for name, count in used.most_common() if name.startswith(("read ", "write "))][:14]
    hot += list(measured["github_routes"].items())[:6]
    table(["Most used", "for 1,000 jobs"], [[name, f"{count * 1000 / jobs:,.1f}"] for name, count in hot])
    a_job = {name: amount / jobs for name, amount in model.dollars(usage).items()}
    fixed = model.fixed_dollars_a_month()

    def row(name, each, monthly):
        months = (each * size * model.DAYS_A_MONTH + monthly for size in SIZES)
        return [name, *(f"{amount:,.2f}" for amount in (each * model.MILLION, *months))]

    table(
        ["USD", "a million jobs", *(f"a month at {size:,} a day" for size in SIZES)],
        [
            *(row(name, each, 0) for name, each in a_job.items()),
            *(row(name, 0, monthly) for name, monthly in fixed.items()),
            row("Total", sum(a_job.values()), sum(fixed.values())),
        ],
    )
    hourly = (used["github_calls"] / jobs * size / 24 * BUSIEST_HOUR for size in SIZES)
    print("\nGitHub calls in the busiest hour:", ", ".join(f"{calls:,.0f}" for calls in hourly))
    table(["Limit", "reached at jobs a day"], [[name, f"{at:,.0f}"] for name, at in limits(measured).items()])
    return sum(a_job.values()) * model.MILLION


def table(head, rows):
    print()
    for cells in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--log-kb", type=int, default=Load.log_kb, help="the size of a failed job's log")
    parser.add_argument("--save", type=Path, help="keep the measurements in this file")
    parser.add_argument("--load", type=Path, help="price earlier measurements")
    options = parser.parse_args()
    measured = (
        json.loads(options.load.read_text())
        if options.load
        else measure(Load(options.jobs, 1, options.log_kb))
    )
    if options.save:
        options.save.write_text(json.dumps(measured))
    dollars = show(measured)
    print(f"\n${dollars:.2f} for a million jobs; the target is under ${MOST_DOLLARS_A_MILLION}")
    return int(dollars >= MOST_DOLLARS_A_MILLION or measured["lost"] > 0)


if __name__ == "__main__":
    sys.exit(main())
