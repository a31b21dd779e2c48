"""Gathers one record for each failed test, whichever tools ran and however often they name it."""

from collections.abc import Callable, Iterator

from whyred.diagnosis.frameworks import compiled, python, scripting
from whyred.diagnosis.frameworks.report import FailedTest, RunnerOutput, only_a_place
from whyred.diagnosis.rule import MessagePlace

_READERS: dict[tuple[str, ...], Callable[[RunnerOutput], Iterator[FailedTest]]] = {
    ("pytest", "pytest-section", "retry"): python.read_pytest,
    ("unittest", "unittest-described", "unittest-progress"): python.read_unittest,
    ("jest",): scripting.read_jest,
    ("jest-file",): scripting.read_jest_files,
    ("surefire-summary", "numbered-failures"): compiled.read_surefire_summary,
    ("vitest",): scripting.read_vitest,
    ("playwright",): scripting.read_playwright,
    ("numbered-test", "rspec"): scripting.read_numbered,
    ("minitest",): scripting.read_minitest,
    ("exunit",): scripting.read_exunit,
    ("tap",): scripting.read_tap,
    ("go-test", "gotestsum"): compiled.read_go,
    ("ginkgo",): compiled.read_ginkgo,
    ("cargo-test",): compiled.read_cargo,
    ("surefire",): compiled.read_surefire,
    ("gradle-test",): compiled.read_gradle,
    ("ant-test",): compiled.read_ant,
    ("junit-console",): compiled.read_junit_console,
    ("googletest",): compiled.read_googletest,
    ("phpt",): scripting.read_phpt,
}
_SELF_CONTAINED = (
    "phpunit",
    "karma",
    "flutter",
    "node-test",
    "scala-test",
    "clojure-test",
    "dotnet-test",
    "xctest",
    "erlang-test",
    "busted",
    "testthat",
    "named-failure",
    "boost-test",
)
# These name a whole program or suite, so they count only if nothing names the tests in it.
_PROGRAMS = ("ctest", "test-target")


def failed_tests(report: RunnerOutput) -> list[FailedTest]:
    """In the order of the log."""
    readers = [read for rules, read in _READERS.items() if not report.rule_ids.isdisjoint(rules)]
    found = [test for read in readers for test in read(report)]
    found += _read_lines(report, _SELF_CONTAINED)
    if report.has("ginkgo"):
        found = [test for test in found if test.header.rule_id != "go-test" or test.message]
    merged: dict[tuple[str, str], FailedTest] = {}
    for test in found or _read_lines(report, _PROGRAMS):
        key = test.name, test.suite if test.header.rule_id == "go-test" else ""
        if key not in merged or _detail(test) > _detail(merged[key]):
            merged[key] = test
    return sorted(merged.values(), key=lambda test: test.header.at)


def _read_lines(report: RunnerOutput, rule_ids: tuple[str, ...]) -> Iterator[FailedTest]:
    for hit in (hit for rule_id in rule_ids if rule_id in report.rule_ids for hit in report.hits(rule_id)):
        fields = hit.fields()
        below = hit.rule is not None and hit.rule.message is MessagePlace.BELOW and "message" not in fields
        message_at = report.message_below(hit.at) if below else None
        if hit.rule_id == "ctest" and " Test " in hit.line.body:  # with --output-on-failure
            message_at = report.cause_below(hit.at)
        test = report.failed(fields["test"], hit, message_at)
        if "message" in fields:
            test.message_at, test.message = hit.at, fields["message"]
        test.file, test.file_line = fields.get("file"), int(fields["line"]) if "line" in fields else None
        if test.file is None and "message" in fields:  # xcpretty's summary has the place on the next line
            test.file, test.file_line = _place_below(report, hit.at)
        test.title = test.name.rpartition("::")[2].partition(" with data set")[0]
        yield test


def _detail(test: FailedTest) -> tuple[bool, bool, bool]:
    return not test.flaky, bool(test.message), bool(test.file)


def _place_below(report: RunnerOutput, at: int) -> tuple[str | None, int | None]:
    below = report.lines.next_filled(at, 2)
    return (None, None) if below is None else only_a_place(report.lines[below].body)
