"""Scores `whyred explain` on a folder of labelled logs, and times it beside `gzip -6`.

    python -m benchmarks.diagnosis_accuracy FOLDER [--misses]

FOLDER holds the logs, plain or gzipped, and labels.jsonl with one row for each: `set`, `log` (its path)
and either `lines` (1-based inclusive ranges that explain the failure) or `tests` (the last words of each
failed test's name). `categories` and `project` are optional.
 docs/diagnosis.md says where public ones are.
"""

import argparse
import gzip
import json
import re
import resource
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean, median
from typing import Any

DECORATION = re.compile(rb"^(\xef\xbb\xbf)?\d{4}-\S+Z |\x1b\[[0-9;?]*[A-Za-z]|##\[error\]")
RUNS = 5


def timed(command: list[str]) -> tuple[bytes, float]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return output, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def text_of(lines: list[bytes], number: int) -> bytes:
    return DECORATION.sub(b"", lines[number - 1]).strip() if 0 < number <= len(lines) else b""


def right_lines(lines: list[bytes], ranges: list[list[int]]) -> dict[int, bytes]:
    """The labelled lines by their numbers. An exit code is never right."""
    labelled = {n: text_of(lines, n) for first, last in ranges for n in range(first, last + 1)}
    return {
        n: text for n, text in labelled.items() if text and not text.startswith(b"Process completed with")
    }


def line_scores(log: Path, ranges: list[list[int]], answer: dict[str, Any]) -> dict[str, float]:
    """A line is right if it is labelled or repeats a labelled one."""
    lines = log.read_bytes().split(b"\n")
    right = right_lines(lines, ranges)
    first, last = answer["excerpt"] or (0, 0)
    return {
        "line": text_of(lines, answer["line_number"] or 0) in right.values(),
        "excerpt": any(first <= n <= last for n in right),
    }


def f1_of_names(keys: list[str], reported: list[str]) -> float:
    names = [" " + " ".join(re.findall(r"\w+", name)) + " " for name in reported]
    recall = mean(any(f" {key} " in name for name in names) for key in keys)
    precision = mean(any(f" {key} " in name for key in keys) for name in names) if names else 0
    return 2 * precision * recall / (precision + recall) if recall else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the logs that scored below 1")
    options = parser.parse_args()
    labels = [json.loads(row) for row in (options.folder / "labels.jsonl").read_text().splitlines()]
    scores: defaultdict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        logs = [Path(scratch, f"{n}.log") for n in range(len(labels))]
        for label, log in zip(labels, logs, strict=True):
            data = (options.folder / label["log"]).read_bytes()
            log.write_bytes(gzip.decompress(data) if label["log"].endswith(".gz") else data)
        ratios = []
        for _ in range(RUNS):
            output, seconds = timed(
                [sys.executable, "-m", "whyred_cli", "explain", "--json", *map(str, logs)]
            )
            ratios.append(timed(["gzip", "-6", "-c", *map(str, logs)])[1] / seconds)
        for label, log, answer in zip(labels, logs, map(json.loads, output.splitlines()), strict=True):
            if "lines" in label:
                score = line_scores(log, label["lines"], answer)
            else:
                score = {"tests": f1_of_names(label["tests"], answer["tests"])}
            if "categories" in label:
                score["category"] = answer["category"] in label["categories"]
            for measure, value in score.items():
                scores[f"{label['set']}.{measure}"].append(float(value))
            if options.misses and min(score.values()) < 1:
                print(f"{label['log']}: got line {answer['line_number']}")
    for name, values in sorted(scores.items()):
        print(f"{name} {mean(values):.3f} (n={len(values)})")
    print(
        f"speed {median(ratios):.2f} times gzip -6 (median of {RUNS}; {min(ratios):.2f} to {max(ratios):.2f})"
    )


if __name__ == "__main__":
    main()
