"""Shows that a job costs no more as history grows, and what a green job on a healthy family writes.

python -m benchmarks.scale [--jobs 2500]
"""

import argparse
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from benchmarks import cost_model as model
from benchmarks.scale_history import Load, large_history
from benchmarks.scale_meter import metered_replay
from tests.support.history import CI, START, History, Result

MOST_GROWTH = 1.3
MOST_GREEN_WRITES = 3


def use_by_day(history, days):
    with tempfile.TemporaryDirectory() as folder, metered_replay(history.write(Path(folder))) as (run, meter):
        for day in range(1, days + 1):
            run.run_until(START + timedelta(days=day))
            yield meter.take()


def growth(jobs):
    """The second day, with one day behind it, against the eleventh, with ten."""
    days = list(use_by_day(large_history(Load(jobs, days=11, log_kb=50)), 11))
    early, late = (
        {"dollars": sum(model.dollars(day).values()), **model.total(day)} for day in (days[1], days[10])
    )
    for name in ("dollars", "read_units", "write_units", "github_calls", "cpu_seconds"):
        print(f"{name}: {early[name]:,.4g} after 1 day, {late[name]:,.4g} after 10")
    return late["dollars"] / early["dollars"]


def green_writes(families, commits=20):
    """All the table writes of a healthy day, with those for its pushes and runs, for each job."""
    history = History()
    for day in range(2):
        history.now = START + timedelta(days=day)
        history.step({f"job-{n}": Result() for n in range(families)}, workflow=CI, times=commits)
    _, second_day = use_by_day(history, 2)
    second_day.pop("reconcile")  # it runs on a schedule, jobs or none
    return model.total(second_day)["table_writes"] / (families * commits)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--jobs", type=int, default=2500, help="jobs a day")
    jobs = parser.parse_args().jobs
    few, many = green_writes(10), green_writes(100)
    each = (many * 100 - few * 10) / 90
    print(f"One more green job costs {each:.2f} table writes; the target is at most {MOST_GREEN_WRITES}")
    print(
        f"With its share of the run's and the push's: {few:.2f} in a run of 10 jobs, {many:.2f} in one of 100"
    )
    times = growth(jobs)
    print(
        f"A job costs {times:.2f} times as much at 10 times the history; the target is within {MOST_GROWTH}"
    )
    return int(each > MOST_GREEN_WRITES or times > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
