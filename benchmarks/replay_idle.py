"""The CPU time that a day in which nothing happens adds to a replay.

python -m benchmarks.replay_idle [--days 10]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from tests.support.failures import pytest_assertion
from tests.support.history import History, Result, failed
from whyred_cli.replay import open_replay

MOST_SECONDS_A_DAY = 0.3


def seconds_a_day(last_result, days, *, as_app):
    history = History(installation=1 if as_app else None)
    history.step({"test": Result(), "lint": Result()}, times=2)
    history.step({"test": last_result, "lint": Result()}, times=2)
    with tempfile.TemporaryDirectory() as folder, open_replay(history.write(Path(folder))) as run:
        run.run()
        began = time.process_time()
        run.run_for(days=days)
        return (time.process_time() - began) / days


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--days", type=int, default=10)
    days, figures = parser.parse_args().days, []
    for state, result in (("green", Result()), ("red", failed(pytest_assertion("ledger", "test_rounding")))):
        for caller in ("an App", "a token"):
            figures.append(seconds_a_day(result, days, as_app=caller == "an App"))
            print(f"A {state} branch, as {caller}: {figures[-1]:.2f} CPU seconds a day")
    return int(max(figures) >= MOST_SECONDS_A_DAY)


if __name__ == "__main__":
    sys.exit(main())
