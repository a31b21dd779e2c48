"""Reads test runners' own summaries, to learn whether a run was whole and how many tests failed in it.

A diagnosis finds what failed. Only the runner's count shows that nothing else did.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

CUT_SHORT, CRASHED, OUTSIDE_TESTS = "was cut short", "crashed", "failed outside its tests"


class NumberedLine(NamedTuple):
    number: int
    text: str


class RunnerSummary(NamedTuple):
    runner: str
    failed: int  # tests, over all of the runner's runs
    last_line: int
    problem: str | None = None  # completes the sentence "The run ..."


@dataclass(frozen=True)
class SummaryFormat:
    runner: str
    summary: str  # matches the lines that `count` needs; one of them shows that the runner ran
    count: Callable[[list[str]], tuple[int, str | None]]  # the failed tests, and a problem
    problems: tuple[tuple[str, str], ...] = ()  # a pattern, and what it shows


class RunMarks(NamedTuple):
    """Patterns that show a run under way and its end, since a summary vouches for its own run only."""

    runner: str
    under_way: str
    ended: str
    once_a_run: bool = True  # False: a run prints any number of `under_way` lines


def _numbers(lines: Iterable[str]) -> Counter[str]:
    """Add up phrases such as `2 failed` by their word."""
    total: Counter[str] = Counter()
    for line in lines:
        for number, word in re.findall(r"(\d{1,9}) ([a-z]+)", line):
            total[word] += int(number)
    return total


def _starting(prefix: str, lines: list[str]) -> list[str]:
    return [line for line in lines if line.startswith(prefix)]


def _jest(lines: list[str]) -> tuple[int, str | None]:
    file_lines, test_lines = _starting("Test Suites:", lines), _starting("Tests:", lines)
    files, tests = _numbers(file_lines), _numbers(test_lines)
    if (
        len(file_lines) != len(test_lines)
        or files["failed"] + files["passed"] + files["skipped"] < files["total"]
    ):
        return tests["failed"], CUT_SHORT
    return tests["failed"], OUTSIDE_TESTS if files["failed"] > tests["failed"] else None


def _vitest(lines: list[str]) -> tuple[int, str | None]:
    test_lines = _starting("Tests", lines)
    is_whole = len(lines) == 2 * len(test_lines) and all(
        _numbers([line]).total() == int(line.rpartition("(")[2].rstrip(")")) for line in lines
    )
    return _numbers(test_lines)["failed"], None if is_whole else CUT_SHORT


def _go(lines: list[str]) -> tuple[int, str | None]:
    """A test binary that ends normally prints a bare `FAIL`. So does `go test` after its last package."""
    failed, names, has_ended = 0, set[str](), False
    for line in lines:
        if line.startswith("--- FAIL: "):
            names.add(line.split()[2])
        elif line.startswith("FAIL") and line != "FAIL":
            if not (names and has_ended):
                return failed, CRASHED if names else OUTSIDE_TESTS
            failed += len(names - {name[: cut.start()] for name in names for cut in re.finditer("/", name)})
            names = set()
        has_ended = line == "FAIL" or (has_ended and line == "exit status 1")
    is_whole = not names and (lines[-1] == "FAIL" or lines[-2:-1] == ["exit status 1"] or not failed)
    return failed, None if is_whole else CUT_SHORT


def _cargo(lines: list[str]) -> tuple[int, str | None]:
    results = _starting("test result:", lines)
    failed, failing = _numbers(results)["failed"], len(_starting("test result: FAILED", lines))
    endings = _numbers(_starting("error: ", lines))
    targets = endings["target"] + endings["targets"]
    if failing and not targets:
        return failed, f"{CUT_SHORT}: without --no-fail-fast, cargo stops at the first target that fails"
    return failed, CRASHED if targets != failing or len(_starting("running", lines)) > len(results) else None


def _pytest(lines: list[str]) -> tuple[int, str | None]:
    counts = _numbers(lines)
    return counts["failed"], OUTSIDE_TESTS if counts["error"] + counts["errors"] else None


def _unittest(lines: list[str]) -> tuple[int, str | None]:
    found = re.findall(r"(?:\(|, )(?:failures|errors|unexpected successes)=(\d{1,9})", " ".join(lines))
    return sum(map(int, found)), None


def _mocha(lines: list[str]) -> tuple[int, str | None]:
    return _numbers(lines)["failing"], None


FORMATS = (
    SummaryFormat(
        "Jest",
        r"(?:Test Suites|Tests): +(?:\d.*, )?(?:\d+ of )?\d+ total$",
        _jest,
        (
            (r"● +Test suite failed to run|Jest: .*(?i:coverage)", OUTSIDE_TESTS),
            (r"● +process\.exit called", CRASHED),
            (r"Test run was interrupted", CUT_SHORT),
        ),
    ),
    SummaryFormat(
        "Vitest",
        r"(?:Test Files|Tests) +\d+ \w+(?: \| \d+ [\w ]+)* \(\d{1,9}\)$",
        _vitest,
        (
            (r"⎯+ Failed Suites|Type Errors +\d|ERROR: Coverage", OUTSIDE_TESTS),
            (r"⎯+ Unhandled|Errors +\d+ error", CRASHED),
        ),
    ),
    SummaryFormat(
        "go test",
        r"--- FAIL: \S|FAIL$|FAIL\s+\S+\s+[\d.]+s|ok\s+\S+\s+(?:[\d.]+s|\(cached\))|exit status 1$",
        _go,
        (
            (r"FAIL\s.*\[(?:build|setup) failed\]", OUTSIDE_TESTS),
            (r"panic: |fatal error: |signal: \w", CRASHED),
        ),
    ),
    SummaryFormat(
        "cargo test",
        r"running \d+ tests?$|test result: (?:ok|FAILED)\. |error: \d+ targets? failed",
        _cargo,
        (
            (r"error: could not compile", OUTSIDE_TESTS),
            (r"process didn't exit successfully.*\(signal", CRASHED),
        ),
    ),
    SummaryFormat(
        "pytest",
        r"(?:=+ )?\d+ (?:failed|passed|errors?)(?:, \d+ [a-z ]+)* in [\d.]+s",
        _pytest,
        (
            (r"!+ .*(?:stopping after|Interrupted|KeyboardInterrupt|Exit:)", CUT_SHORT),
            (r"INTERNALERROR>|.*worker '?gw\d+'? crashed", CRASHED),
            (r"(?:FAIL Required test|ERROR: )[Cc]overage|FAIL Required test coverage", OUTSIDE_TESTS),
        ),
    ),
    SummaryFormat(
        "unittest",
        r"Ran \d+ tests? in [\d.]+s$|FAILED \((?:failures|errors|unexpected successes|skipped)=",
        _unittest,
        ((r"ERROR: (?:setUp|tearDown)(?:Class|Module) |ERROR: .*\._FailedTest", OUTSIDE_TESTS),),
    ),
    SummaryFormat(
        "Mocha",
        r"\d+ passing \(\w+\)$|\d+ failing$",
        _mocha,
        ((r'\d+\) "(?:before|after) \w+" hook', OUTSIDE_TESTS),),
    ),
)
# These are passed on their reports, which do not show that some tests never ran.
_PROBLEMS_OF_OTHER_RUNNERS = (
    (r"\[INFO\] .* \.{3,} SKIPPED$", CUT_SHORT),  # Maven's later modules
    (r"\[ERROR\] .*forked VM terminated|Process 'Gradle Test Executor \d+' finished with non-zero", CRASHED),
    (r"The active test run was aborted", CRASHED),  # dotnet test
)
# A process that dies leaves its last line unfinished, so what follows can begin in the middle of a line.
_DEATHS = (
    (r"(?!E  ).*Fatal Python error: ", CRASHED),  # after "E", pytest is quoting a child process
    (r"FATAL ERROR: .*out of memory|Node\.js v\d[\d.]*$", CRASHED),
    (r".*(?:Segmentation fault|Aborted|Bus error|Illegal instruction) +\(core dumped\)", CRASHED),
    (r"(?:\S+: line \d+: +\d+ |\.*)(?:Segmentation fault|Aborted|Bus error|Killed)(?:$|  )", CRASHED),
)
_RUN_MARKS = (
    RunMarks(
        "pytest",
        r".*= test session starts =",
        r"(?:=+ )?(?:no tests ran|\d+ [a-z]+(?:, \d+ [a-z ]+)*) in [\d.]+s",
    ),
    RunMarks("Vitest", r"RUN +v\d+\.\d", r"Test Files +\d|No test files found"),
    RunMarks("Jest", r"(?:PASS|FAIL) \S+\.[cm]?[jt]sx?\b", r"Tests: +\d", once_a_run=False),
    RunMarks("go test", r"=== RUN ", r"(?:ok|PASS|FAIL)(?:\s|$)", once_a_run=False),
)
_GENERAL_PROBLEMS = (*_PROBLEMS_OF_OTHER_RUNNERS, *_DEATHS)
_ALL_PROBLEMS = (*(problem for form in FORMATS for problem in form.problems), *_GENERAL_PROBLEMS)
_OF_INTEREST = re.compile(
    "|".join(
        f"(?:{pattern})"
        for pattern in (
            *(form.summary for form in FORMATS),
            *(pattern for marks in _RUN_MARKS for pattern in (marks.under_way, marks.ended)),
            *dict(_ALL_PROBLEMS),
        )
    )
)


def read_summaries(lines: Iterable[NumberedLine]) -> list[RunnerSummary]:
    """Return a summary for each runner that ran. Lines are free of colours and indentation."""
    kept = [line for line in lines if _OF_INTEREST.match(line.text)]
    summaries = []
    for form in FORMATS:
        if own := [line for line in kept if re.match(form.summary, line.text)]:
            failed, problem = form.count([line.text for line in own])
            problem = _stated_problem(kept, form.problems) or problem
            summaries.append(RunnerSummary(form.runner, failed, own[-1].number, problem))
    if problem := _stated_problem(kept, _GENERAL_PROBLEMS if summaries else _ALL_PROBLEMS):
        summaries.append(RunnerSummary("the tests", 0, kept[-1].number, problem))
    unfinished = (marks.runner for marks in _RUN_MARKS if _has_unfinished_run(kept, marks))
    return summaries + [RunnerSummary(runner, 0, kept[-1].number, CUT_SHORT) for runner in unfinished]


def _has_unfinished_run(lines: list[NumberedLine], marks: RunMarks) -> bool:
    running = 0
    for line in lines:
        if re.match(marks.under_way, line.text):
            running = running + 1 if marks.once_a_run else 1
        elif running and re.match(marks.ended, line.text):
            running -= 1
    return running > 0


def _stated_problem(lines: list[NumberedLine], problems: tuple[tuple[str, str], ...]) -> str | None:
    return next(
        (shows for line in lines for pattern, shows in problems if re.match(pattern, line.text)), None
    )
