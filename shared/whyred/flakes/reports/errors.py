"""Finds the line that says why a reported test failed, as the same tool's log would show it."""

import re
from collections.abc import Iterator
from itertools import islice
from textwrap import indent

from whyred.diagnosis.engine import diagnose
from whyred.diagnosis.signature_assertions import is_heading, is_stack_frame
from whyred.flakes.reports.dialects import Dialect

_PYTEST_PHASE = re.compile(r'failed on (?:setup|teardown) with "(.*?)"?$')
_PYTEST_ERROR = re.compile(r"^E {3,}(\S.*)", re.MULTILINE)
_RUST_PANIC = re.compile(r"^thread '.*?'(?: \(\d+\))? panicked at (?:'(.*)', )?\S+$", re.MULTILINE)
_ERROR_CLASS = re.compile(r"[\w.$:\\]*(?:Error|Exception|Failure)\w*$")
_SAYS_NOTHING = re.compile(
    r"(?i)\W*(?:(?:the )?(?:test|collection|assertion|spec) )?(?:case )?"
    r"(?:fail(?:ed|ure)?|error|null|none|unknown)?"
    r"(?: with exit code \d+)?\W*$|Failure/Error:|(?:Test suite failed to run|exited with error code \d+)$"
    r"|● |\S+\.\w+:\d+:?$|Traceback \(most"
)
_WORD = re.compile(r"[^\W\d_]+")
_BRACKETED_START = re.compile(r"^\[[^\]]*\]")  # Playwright's project
_PRINTED_FIRST = (Dialect.JEST, Dialect.VITEST, Dialect.PLAYWRIGHT)  # their text is what the log has
_ONLY_THREW = re.compile(r"Test method \S+ threw exception:$")  # MSTest
_MOST_LINES = 60
_MOST_HEADINGS = 3


def error_of(test: str, dialect: Dialect, summary: str, error_type: str, detail: str) -> str:
    if dialect is Dialect.PYTEST:
        return _pytest_error(summary, detail)
    if dialect is Dialect.GO and (error := _go_error(test, detail)):
        return error
    if panic := _RUST_PANIC.search(detail) or _RUST_PANIC.search(summary):
        return panic[1] or _first_error(test, panic.string[panic.end() :])
    if "Traceback (most recent call last):" in detail and not _first_error(test, summary):
        return _logged_error(detail)
    if dialect in _PRINTED_FIRST and (error := _first_error(test, detail)):
        return error
    if error := _first_error(test, summary):
        if is_heading(error):
            return _first_error(test, detail) or error
        is_bare = _ERROR_CLASS.match(error_type) and not error.startswith(error_type)
        return f"{error_type}: {error}" if is_bare else error
    return _first_error(test, detail) or error_type or summary.strip().partition("\n")[0]


def _first_error(test: str, text: str) -> str:
    """Take the first line that says something, together with the line under it if it is only a heading."""
    parts = []
    for line in islice(_telling_lines(test, text), _MOST_HEADINGS + 1):
        parts.append(line)
        if not is_heading(line):
            break
    return " ".join(parts)


def _telling_lines(test: str, text: str) -> Iterator[str]:
    own_words = {*_WORD.findall(test), "FAILED", "failed", "FAIL", "RUN", "with", "data", "set"}
    for line in map(str.strip, text.strip().split("\n", _MOST_LINES)[:_MOST_LINES]):
        words = set(_WORD.findall(_BRACKETED_START.sub("", line)))
        repeats_the_name = words <= own_words and test.rpartition(" ")[2].rpartition(".")[2] in line
        if not (
            repeats_the_name or is_stack_frame(line) or _SAYS_NOTHING.match(line) or _ONLY_THREW.match(line)
        ):
            yield line


def _pytest_error(summary: str, detail: str) -> str:
    """Keep to the first line, by which pytest's plugins know an error."""
    message = summary.strip().partition("\n")[0].strip()
    if _SAYS_NOTHING.match(message) and (errors := _PYTEST_ERROR.findall(detail)):
        return str(errors[-1]).strip()
    phase = _PYTEST_PHASE.match(message)
    return phase[1] if phase else message or _logged_error(detail) or detail.strip().partition("\n")[0]


def _go_error(test: str, output: str) -> str:
    """gotestsum quotes the test's output whole. go-junit-report leaves out the line that names the test."""
    if "--- FAIL: " not in output:
        output = f"--- FAIL: {test} (0.00s)\n{indent(output.strip(), '    ')}\n"
    return _logged_error(output, is_a_tests=True)


def _logged_error(output: str, *, is_a_tests: bool = False) -> str:
    for failure in diagnose([output.encode(errors="replace")], excerpts=0).failures:
        if failure.test or not is_a_tests:
            return failure.message or ("" if failure.test else failure.line)
    return ""
