"""Time and memory of `whyred explain` on logs of extreme shapes, each at a quarter, half and full size.

    python -m benchmarks.diagnosis_scale [--scale 0.1] [SHAPE...]

Logs are generated into a pipe, so nothing is written to disk. Exits 1 if a run misses its cause, passes
100 MB, or takes more than half as long again for each byte at full size as at a quarter.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

MEMORY_LIMIT_MB = 100
STAMP = b"2026-01-02T03:04:05.1234567Z "
CAUSE = b"src/cart.cc:3:9: error: 'total' was not declared in this scope"
BATCH = 1000


@dataclass(frozen=True)
class Shape:
    unit: Callable[[int], bytes]  # the log is this, repeated, with the cause in it
    units: int
    cause_at: float  # share of the units that come before the cause


SHAPES = {
    "1 GB log": Shape(
        lambda n: (
            STAMP + b"[%6d/9000000] Building CXX object src/CMakeFiles/shop.dir/part.cc.o\n" % (n % 10**6)
        ),
        10_000_000,
        0.5,
    ),
    "100 MB line": Shape(lambda n: b"error: %012d " % n, 5_000_000, 1),
    "million errors": Shape(lambda n: STAMP + b"src/part%d.cc:1:1: error: expected a type\n" % n, 10**6, 0),
    "million annotations": Shape(lambda n: STAMP + b"##[error]entry %d is not allowed\n" % n, 10**6, 1),
    "million failed tests": Shape(lambda n: STAMP + b"FAILED t.py::test_%d - assert 0\n" % n, 10**6, 0),
    "failed tests, one retry": Shape(
        lambda n: (
            STAMP
            + (
                b"Retrying\n"
                if n == 600
                else b"t.py::test_%d %b\n" % (n, b"PASSED" if n > 600 else b"FAILED")
            )
        ),
        80_000,
        1,
    ),
    "100,000 steps": Shape(
        lambda n: (
            b"##[group]Run make\n##[endgroup]\nno %d\n##[error]Process completed with exit code 1.\n" % n
        ),
        100_000,
        1,
    ),
    "50 million blank lines": Shape(lambda _: b"\n" * 50, 10**6, 1),
}


def generate(shape: Shape, units: int) -> Iterator[bytes]:
    before = int(units * shape.cause_at)
    header = b"##[group]Run make\n##[endgroup]\n"
    yield header
    for start, stop, tail in (
        (0, before, b"\n" + header * (before == units) + CAUSE + b"\n"),
        (before, units, b""),
    ):
        for first in range(start, stop, BATCH):
            yield b"".join(map(shape.unit, range(first, min(stop, first + BATCH))))
        yield tail
    yield b"##[error]Process completed with exit code 2.\n"


def measure(shape: Shape, units: int) -> tuple[float, float, float, bool]:
    """Megabytes read, CPU seconds, peak megabytes, and whether the cause was found."""
    command = [sys.executable, "-m", "whyred_cli", "explain", "--json", "-"]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin
    assert process.stdout
    size = sum(map(process.stdin.write, generate(shape, units)))
    process.stdin.close()
    answer = json.loads(process.stdout.read())
    _, _, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    found = bool(answer["tests"]) or answer["line"] == CAUSE.decode()
    return size / 1e6, usage.ru_utime + usage.ru_stime, peak, found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--scale", type=float, default=1.0)
    options = parser.parse_args()
    if unknown := set(options.shapes) - set(SHAPES):
        parser.error(f"no such shape: {', '.join(unknown)}")
    failed = False
    for name in options.shapes or SHAPES:
        shape = SHAPES[name]
        runs = [measure(shape, int(shape.units * options.scale * part)) for part in (0.25, 0.5, 1)]
        sizes, seconds, peaks, found = zip(*runs, strict=True)
        holds = all(found) and max(peaks) < MEMORY_LIMIT_MB and seconds[2] < 6 * seconds[0]
        failed |= not holds
        verdict = "ok" if holds else "FAILED"
        times = " / ".join(f"{one:.1f}" for one in seconds)
        print(
            f"{name:<24}{sizes[2]:6.0f} MB  {times:>18} s  peak {max(peaks):4.0f} MB  {verdict}",
            flush=True,
        )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
