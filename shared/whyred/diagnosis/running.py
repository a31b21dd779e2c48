"""Finds the test or file that was running when a step was stopped."""

from typing import NamedTuple

from whyred.diagnosis.passes import passed_test
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.rule import Role
from whyred.diagnosis.scanning import match_line
from whyred.logs.lines import Lines

_SEARCHED_LINES = 200
# What runners print as a test begins. Those that add its result to the same line match only without one.
_STARTS = Pattern(
    r"^(?P<test>[^\s:]+\.py::[^\s\[]+(?:\[.*\])?)(?: <- \S+)?$"  # pytest -v
    r"|^(?P<file>\S+\.py)(?: [.sxXFE]*)?$"  # pytest
    r"|^(?P<test_2>\w+ \(\w+\.[\w.]+\)) \.\.\.$"  # unittest -v
    r"|^=== (?:RUN|CONT) +(?P<test_3>\S+)$"  # go test -v
    r"|^test (?P<test_4>\S+) (?:\.\.\.|has been running for over \d+ seconds)$"  # cargo test
    r"|^SLOW \[[^\]]*\] (?:\([^)]*\) )?\S+ (?P<test_5>\S+)$"  # nextest
    r"|^(?:\d+: )?\[ RUN      \] (?P<test_6>\S+)$"  # GoogleTest
    r"|^Start +\d+: (?P<test_7>\S+)$"  # CTest
    r"|^Running (?P<test_8>(?:[a-z]\w*\.)+[A-Z]\w*)$"  # Surefire
    r"|^(?P<test_9>\S+ > .+) STARTED$"  # Gradle
    r"|^Test Case '(?P<test_10>.+)' started"  # XCTest
    r"|^RUNS +(?P<file_2>\S+\.[cm]?[jt]sx?)$"  # Jest
    r"|^\[\d+/\d+\] (?:\[[^\]]+\] › )?(?P<file_3>[^\s:]+):\d+:\d+ › "  # Playwright
)
_RESULT = Pattern(
    r"PASS|FAIL|SKIP|Passed|Failed|Time elapsed| OK \]|\.\.\. (?:ok|ignored)| (?:passed|failed) \("
)


class RunningTest(NamedTuple):
    name: str
    is_file: bool


def running_at(lines: Lines, stop: int) -> RunningTest | None:
    """The last test that began before the line `stop` and reported no result."""
    results: list[str] = []
    for at, line in lines.filled(stop - 1, stop - _SEARCHED_LINES):
        if match_line(at, line).role is Role.TESTS_END:
            return None
        if _RESULT.found_in(line.body) or passed_test(line.body):
            results.append(f"{line.body} ")
        elif fields := _STARTS.fields(line.body):
            name = fields.get("test") or fields["file"]
            ended = any(f"{name}{after}" in result for result in results for after in " ':")
            if not ended and ("test" in fields or not results):
                return RunningTest(name, "file" in fields)
    return None
