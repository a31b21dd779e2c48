"""Shows that large histories finish under Lambda's time limits, with calls in proportion to their size.

python -m benchmarks.limits [families] [break] [pulls] [--size N] [--once]

Each history is replayed with `--aws-limits` at a quarter of its size and at its full size.
GitHub's rate limits are off: they would only spread the same calls over more hours.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.limits_histories import CASES
from benchmarks.scale_meter import NO_GITHUB_LIMITS
from whyred_cli.replay import open_replay

MOST_GROWTH = 1.25  # of the calls for each job or pull request, at four times the size


def measure(name, size):
    """Print one replay's figures. Return its calls, and whether it ended well."""
    case, began = CASES[name], time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        recording = case.build(size).write(Path(folder))
        with open_replay(recording, aws_limits=True, github_options=NO_GITHUB_LIMITS) as run:
            report, calls, longest = run.run().report(), run.timeline.calls, run.timeline.longest
    faults = {
        key: report[key] for key in ("timeouts", "dead_letters", "handler_errors", "unfinished_messages")
    }
    right = case.is_right(report, size)
    seconds = time.process_time() - began
    print(f"{name}, {size:,}: {'right' if right else 'WRONG'} answer; {faults}; {seconds:.0f} CPU s")
    for function, count in calls.items():
        seconds = longest[function].total_seconds()
        print(
            f"  {function:<10}{count:>9,} calls, {count / size:6.1f} each; longest invocation {seconds:.1f} s"
        )
    return calls.total(), right and not any(faults.values())


def holds(name, size, *, once):
    few, small_ended_well = (0, True) if once else measure(name, size // 4)
    many, ended_well = measure(name, size)
    growth = 1 if once else (many / size) / (few / (size // 4))
    if not once:
        print(f"{name}: each costs {growth:.2f} times as many calls at four times the size\n", flush=True)
    return small_ended_well and ended_well and growth <= MOST_GROWTH


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument(
        "--size", type=int, help="in place of 2,000 families, 3,000 jobs or 3,000 pull requests"
    )
    parser.add_argument("--once", action="store_true", help="only at the full size")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    held = [
        holds(name, options.size or CASES[name].size, once=options.once) for name in options.cases or CASES
    ]
    return int(not all(held))


if __name__ == "__main__":
    sys.exit(main())
