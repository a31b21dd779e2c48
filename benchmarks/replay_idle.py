"""The CPU time that a day in which nothing happens adds to a replay.

python -m benchmarks.replay_idle
"""

import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from tests.support.failures import pytest_assertion
from tests.support.history import History, Result, failed
from whyred_cli.replay import open_replay

MOST_SECONDS_A_DAY = 0.3


def seconds_idle(last_result, days):
    """From an hour after the last run, where a replay would otherwise end, to the next push."""
    history = History()
    history.step({"test": Result(), "lint": Result()}, times=2)
    history.step({"test": last_result, "lint": Result()}, times=2)
    idle_from = history.now + timedelta(minutes=45)
    history.now = idle_from + timedelta(days=days)
    history.push()
    with tempfile.TemporaryDirectory() as folder, open_replay(history.write(Path(folder))) as run:
        run.run_until(idle_from)
        began = time.process_time()
        run.run_until(history.now)
        return time.process_time() - began


def main():
    figures = []
    for state, result in (("green", Result()), ("red", failed(pytest_assertion("ledger", "test_rounding")))):
        for days in (1, 30):
            figures.append(seconds_idle(result, days) / days)
            print(f"A {state} branch, idle for {days:2} d: {figures[-1]:.2f} CPU seconds a day")
    return int(max(figures) >= MOST_SECONDS_A_DAY)


if __name__ == "__main__":
    sys.exit(main())
