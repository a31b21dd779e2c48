"""Gathers one record for each failed test, whichever tools ran and however often they name it."""

from collections.abc import Callable, Iterator
from itertools import islice

from whyred.diagnosis.rule import MessagePlace
from whyred.diagnosis.signature_assertions import is_heading, is_stack_frame
from whyred.diagnosis.tools.common import reader as common
from whyred.diagnosis.tools.go import reader as go
from whyred.diagnosis.tools.javascript import reader as javascript
from whyred.diagnosis.tools.jvm import reader as jvm
from whyred.diagnosis.tools.native import reader as native
from whyred.diagnosis.tools.other_languages import reader as other_languages
from whyred.diagnosis.tools.php import reader as php
from whyred.diagnosis.tools.python import reader as python
from whyred.diagnosis.tools.ruby import reader as ruby
from whyred.diagnosis.tools.runner_output import FailedTest, RunnerOutput, only_a_place
from whyred.diagnosis.tools.rust import reader as rust

_READERS: dict[tuple[str, ...], Callable[[RunnerOutput], Iterator[FailedTest]]] = {
    ("pytest", "pytest-section", "retry"): python.read_pytest,
    ("unittest", "unittest-described", "unittest-progress"): python.read_unittest,
    ("jest",): javascript.read_jest,
    ("jest-file",): javascript.read_jest_files,
    ("surefire-summary", "numbered-failures"): jvm.read_surefire_summary,
    ("vitest",): javascript.read_vitest,
    ("node-test",): javascript.read_node_and_bun,
    ("playwright",): javascript.read_playwright,
    ("numbered-test", "rspec"): common.read_numbered,
    ("minitest",): ruby.read_minitest,
    ("exunit",): other_languages.read_exunit,
    ("tap",): common.read_tap,
    ("go-test", "gotestsum"): go.read_go,
    ("go-panic",): go.read_go_timeout,
    ("ginkgo",): go.read_ginkgo,
    ("cargo-test",): rust.read_cargo,
    ("surefire",): jvm.read_surefire,
    ("gradle-test",): jvm.read_gradle,
    ("ant-test",): jvm.read_ant,
    ("junit-console",): jvm.read_junit_console,
    ("googletest",): native.read_googletest,
    ("phpt",): php.read_phpt,
}
_SELF_CONTAINED = (
    "phpunit",
    "karma",
    "flutter",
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
_MOST_HEADINGS = 3


def failed_tests(report: RunnerOutput) -> list[FailedTest]:
    """Return the failed tests in the order of the log."""
    readers = [read for rules, read in _READERS.items() if not report.rule_ids.isdisjoint(rules)]
    found = [test for read in readers for test in read(report)]
    found += _read_lines(report, _SELF_CONTAINED)
    if report.has("ginkgo"):
        found = [test for test in found if test.header.rule_id != "go-test" or test.message]
    found = found or list(_read_lines(report, _PROGRAMS))
    placed = {test.name for test in found if test.package}
    merged: dict[tuple[str, str], FailedTest] = {}
    for test in found:
        # Gradle does not print the package, so only their errors tell two tests of one name apart.
        is_told_by_error = test.has_subtests or test.header.rule_id == "gradle-test"
        key = test.name, test.message if is_told_by_error else test.package
        is_a_mention = test.name in placed and not test.package and not test.message
        if not is_a_mention and (key not in merged or _detail(test) > _detail(merged[key])):
            merged[key] = test
    for test in merged.values():
        _read_past_headings(report, test)
    return sorted(merged.values(), key=lambda test: test.header.at)


def _read_past_headings(report: RunnerOutput, test: FailedTest) -> None:
    """Show the line under a heading like `NoMethodError:`, which says nothing by itself."""
    if test.message_at is None or not is_heading(test.message):
        return
    for at, body in islice(report.section(test.message_at, 6), _MOST_HEADINGS):
        text = body.removeprefix("E ").strip()
        if is_stack_frame(text) or report.lines[at].level == "annotated":
            return
        if text != "E":
            test.message_at = at
            # pytest's plugins, released ones too, know an error by its first line alone.
            if test.header.rule_id not in ("pytest", "pytest-section"):
                test.message = f"{test.message} {text}"
            if not is_heading(text):
                return


def _read_lines(report: RunnerOutput, rule_ids: tuple[str, ...]) -> Iterator[FailedTest]:
    for hit in (hit for rule_id in rule_ids for hit in report.hits(rule_id)):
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
