"""How many deliveries a second the embedded replay takes.

python -m benchmarks.replay_speed [RECORDING]
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.scale_history import Load, large_history
from whyred_cli.replay import replay

LEAST_A_SECOND = 200


def timed(folder):
    began, cpu = time.monotonic(), time.process_time()
    deliveries = replay(folder)["deliveries"]
    return deliveries, time.monotonic() - began, time.process_time() - cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recording", nargs="?", type=Path, help="by default, a made-up day of 2,500 jobs")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.recording or large_history(Load(2500, log_kb=0)).write(Path(scratch))
        runs = [timed(folder) for _ in range(options.runs)]
    for deliveries, seconds, cpu in runs:  # the first also imports the handlers
        print(f"{deliveries:,} deliveries in {seconds:.2f} s, {cpu:.2f} s of CPU")
    median = statistics.median(deliveries / seconds for deliveries, seconds, _ in runs)
    print(f"The median is {median:.0f} a second; the target is at least {LEAST_A_SECOND}")
    return int(median < LEAST_A_SECOND)


if __name__ == "__main__":
    sys.exit(main())
