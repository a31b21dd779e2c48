"""Histories that are large in one way each, with a check of what whyred must conclude from them."""

from collections.abc import Callable
from typing import NamedTuple

from tests.support import failures
from tests.support.history import CI, History, Result, Workflow, failed

_JOBS_IN_A_WORKFLOW = 250  # a matrix has at most 256
_QUICK = {"steps": ("Test",), "minutes": 2}
_BREAK = failures.pytest_assertion("ledger", "test_rounding")


class LargeCase(NamedTuple):
    size: int
    build: Callable[[int], History]
    is_right: Callable[[dict, int], bool]


def many_families(size):
    """`size` jobs pass on every push. Two of them break, and are fixed."""
    history = History()
    for broken in (0, 2, 2, 0):
        _push_and_run(history, size, broken)
    return history


def wide_break(size):
    """One commit breaks `size` jobs, and the next fixes them."""
    history = History()
    for broken in (0, size, 0):
        _push_and_run(history, size, broken)
    return history


def open_pulls(size):
    """`size` pull requests meet the branch's break before its own run reports it."""
    history = History()
    history.step({"test": Result(**_QUICK)})
    history.push()
    history.run(CI, {"test": failed(_BREAK, steps=("Test",), minutes=55)})
    for number in range(1, size + 1):
        history.wait(45 / size)
        history.run(CI, {"test": failed(_BREAK, **_QUICK)}, pull=history.pull_request(number))
    return history


def _push_and_run(history, size, broken):
    history.push()
    for first in range(0, size, _JOBS_IN_A_WORKFLOW):
        numbers = range(first, min(first + _JOBS_IN_A_WORKFLOW, size))
        results = {_name(n): failed(_BREAK, **_QUICK) if n < broken else Result(**_QUICK) for n in numbers}
        history.run(Workflow(100 + first, f"Checks {_letters(first)}"), results)
    history.wait(40)


def _name(number):
    return f"test {_letters(number)}"  # jobs that differ only by a number could be shards of one


def _letters(number):
    return "".join("bcdfghklmn"[int(digit)] + "a" for digit in f"{number:04}")


def _one_fixed_incident(report, jobs):
    return [(incident["ending"], len(incident["jobs"])) for incident in report["incidents"]] == [
        ("fixed", jobs)
    ]


def _all_pulls_excused(report, size):
    verdicts = [cause["verdict"] for run in report["runs"] for cause in run["causes"]]
    return verdicts.count("broken_on_base") >= size


CASES = {
    "families": LargeCase(2000, many_families, lambda report, _: _one_fixed_incident(report, 2)),
    "break": LargeCase(3000, wide_break, _one_fixed_incident),
    "pulls": LargeCase(3000, open_pulls, _all_pulls_excused),
}
