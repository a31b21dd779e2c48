"""Reads the failed tests of pytest and unittest."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator

from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.rule import Role
from whyred.diagnosis.scanning import Hit, match_line
from whyred.diagnosis.signature import repository_path
from whyred.diagnosis.tools.runner_output import FailedTest, RunnerOutput
from whyred.logs.lines import read_line

_PLACE = Pattern(r"^(?P<file>(?:[A-Za-z]:)?[^\s:]+\.\w+):(?P<line>\d+):(?: in \S+| \w+)?$")
_FRAME = Pattern(r'^File "(?P<file>[^"]+)", line (?P<line>\d+)')
_RERUN = Pattern(r"^RERUN (?P<test>\S+::.*)|^(?P<test_2>\S+::.*?) RERUN")
_PASSED = re.compile(r"PASSED (\S+::.*)|(\S+::.*?) PASSED")
_SUBTEST = re.compile(r"^([^\s\[]+(?:\[.*?\])?) [\[(].*[\])]$")  # `test_total [two items] (n=2)`
_ONLY_SUBTESTS = re.compile(r"contains \d+ failed subtests?")
_LONGEST_TITLE = 1000
_DOCTEST = ("Expected", "UNEXPECTED EXCEPTION", "Differences", "[XPASS(strict)]")
_LIBRARY = ("site-packages", "dist-packages", "/lib/python", "\\lib\\", "<")
_TRACEBACK = "Traceback (most recent call last)"
_MAX_TRACEBACK_LINES = 400


def unittest_name(method: str, suite: str) -> str:
    """Python 3.11 repeats the method after the class."""
    return f"{method} ({suite.removesuffix('.' + method)})"


def read_pytest(report: RunnerOutput) -> Iterator[FailedTest]:
    """Result lines have the node id and sections have the error, so the two are paired by name."""
    results: dict[str, FailedTest] = {}
    for hit in report.hits("pytest"):
        fields = hit.fields()
        name = node_id(fields["test"])
        if name not in results or (fields.get("message") and not results[name].message):
            results[name] = FailedTest(name, hit, None, fields.get("message", ""), name.partition("::")[0])
    waiting: defaultdict[str, deque[FailedTest]] = defaultdict(deque)
    for test in results.values():
        file, _, rest = test.name.partition("::")
        waiting[rest.replace("::", ".") or file].append(test)
    with_subtests: dict[str, FailedTest] = {}
    for hit in report.hits("pytest-section"):
        title = hit.fields()["test"]
        titles = (title, title.replace("\\", "/"), _SUBTEST.sub(r"\1", title[:_LONGEST_TITLE]))
        key = next((one for one in titles if one in waiting), None)
        if key is None:
            yield from _unlisted_pytest(report, hit, title)
        elif waiting[key]:
            _read_section(report, hit, test := waiting[key].popleft())
            if key not in titles[:2]:
                test.has_subtests, with_subtests[key] = True, test
        elif first := with_subtests.get(key):
            test = FailedTest(first.name, first.header, file=first.file, has_subtests=True)
            _read_section(report, hit, test)
            if test.message and not _ONLY_SUBTESTS.fullmatch(test.message):
                yield test
    yield from results.values()
    yield from (test for test in _rerun_tests(report) if test.name not in results)


def _rerun_tests(report: RunnerOutput) -> Iterator[FailedTest]:
    """pytest-rerunfailures reports a test that passed in the end as RERUN alone, without its error."""
    retries = (hit for hit in report.hits("retry") if "RERUN" in hit.line.body)
    reruns = [(fields["test"], hit) for hit in retries if (fields := _RERUN.fields(hit.line.body))][:200]
    if not reruns:
        return
    files = {test.partition("::")[0] for test, _ in reruns}
    named = _passes_in(report, files)
    for test, hit in reruns:
        if named.get(test, -1) > hit.at:
            name = node_id(test)
            yield FailedTest(name, hit, file=name.partition("::")[0], flaky=True)


def _passes_in(report: RunnerOutput, files: set[str]) -> dict[str, int]:
    """Map each test of these files to the last line that says it passed, in one pass over the step."""
    candidates = report.containing(f"{min(files)}::" if len(files) == 1 else "PASSED")
    found = ((at, _PASSED.match(report.lines[at].body)) for at in candidates)
    return {passed[1] or passed[2]: at for at, passed in found if passed}


def node_id(printed: str) -> str:
    file, separator, rest = printed.replace("::()", "").partition("::")
    return file.replace("\\", "/") + separator + rest


def _unlisted_pytest(report: RunnerOutput, hit: Hit, title: str) -> Iterator[FailedTest]:
    """Without -v or -r, pytest prints no node id. It is put together from the traceback's first file."""
    test = FailedTest(title, hit)
    _read_section(report, hit, test)
    if test.message_at is None or " " in title.partition("[")[0]:
        return  # some other tool's heading
    if test.file and not title.endswith(".py") and "[doctest]" not in hit.line.body:
        name, bracket, parameters = title.partition("[")
        test.name = f"{test.file}::{name.replace('.', '::')}{bracket}{parameters}"
    yield test


def _read_section(report: RunnerOutput, header: Hit, test: FailedTest) -> None:
    end = report.section_end(header.at)
    end = next((hit.at for hit in report.between("pytest-captured", header.at, end)), end)
    errors = report.between("pytest-error", header.at, end)
    test.header = header._replace(rule=test.header.rule)
    if errors:
        test.message_at = _last_exception(errors)
        test.message = report.lines[test.message_at].body[1:].strip()
        if match_line(0, read_line(test.message.encode())).role is Role.WRAPPER:
            _read_captured_exception(report, test, end)
    else:
        test.message_at = _without_error_lines(report, header, end)
        if test.message_at is None and test.header.rule_id == "pytest":  # its summary lists it
            test.message_at = _plain_message(report, header, end)
        test.message = test.message or ("" if test.message_at is None else report.lines[test.message_at].body)
    for _, line in report.lines.filled(header.at + 1, min(end, header.at + 150)):
        if ".py:" in line.body and (place := _PLACE.fields(line.body)):
            file = repository_path(place["file"])
            if not any(part in file for part in _LIBRARY) and (test.file is None or file.endswith(test.file)):
                test.file, test.file_line = test.file or file, int(place["line"])
                break


def _read_captured_exception(report: RunnerOutput, test: FailedTest, captured: int) -> None:
    """The test only saw a child's exit code. The child's own exception is in the captured output."""
    end = report.section_end(test.header.at)
    for at, line in report.lines.filled(captured, min(end, captured + _MAX_TRACEBACK_LINES)):
        if _TRACEBACK in line.body and (found := exception_of(report, at, end)):
            test.message_at, test.message = found, report.lines[found].body
            return


def _last_exception(errors: list[Hit]) -> int:
    """Find the first of the last group of `E` lines, which pytest's own summary and XML quote."""
    first = len(errors) - 1
    while first and errors[first - 1].at == errors[first].at - 1:
        first -= 1
    run = [hit for hit in errors[first:] if hit.line.body != "E"] or errors[first:]
    if run[0].line.body[1:].lstrip().startswith('File "'):  # a syntax error shows its place first
        return run[-1].at
    return run[0].at


def _without_error_lines(report: RunnerOutput, header: Hit, end: int) -> int | None:
    for at, line in report.lines.filled(header.at + 1, min(end, header.at + 200)):
        if line.body.startswith(_TRACEBACK):
            return exception_of(report, at, end)
        if line.body.startswith(_DOCTEST):
            return at
    return None


def _plain_message(report: RunnerOutput, header: Hit, end: int) -> int | None:
    """`pytest.fail(pytrace=False)` and a crashed worker leave only their message."""
    below = report.lines.filled(header.at + 1, min(end, header.at + 4))
    at = next((at for at, line in below if " -- Python " not in line.body), None)
    return None if at is None or report.lines[at].body.startswith(("=", "def ", "@", "self =")) else at


def read_unittest(report: RunnerOutput) -> Iterator[FailedTest]:
    starts: dict[str, list[int]] | None = None
    for hit in report.hits("unittest") + report.hits("unittest-described"):
        fields = hit.fields()
        if not (
            report.lines[hit.at - 1].body.startswith("=====")
            or report.lines[hit.at + 1].body.startswith("-----")
        ):
            continue
        name = unittest_name(fields["test"], fields["suite"]) if "suite" in fields else fields["test"]
        end = report.section_end(hit.at)
        opening = next((at for at, body in report.section(hit.at, 8) if body.startswith(_TRACEBACK)), None)
        message_at = None if opening is None else exception_of(report, opening, end)
        if message_at is None:
            message_at = next(
                (at + 1 for at, body in report.section(hit.at, 3) if body.startswith("-----")), None
            )
        elif match_line(message_at, report.lines[message_at]).role is Role.WRAPPER:
            starts = _test_starts(report) if starts is None else starts
            message_at = _child_exception(report, starts.get(fields["test"], []), hit.at) or message_at
        test = report.failed(name, hit, message_at)
        test.file, test.file_line = (None, None) if message_at is None else last_frame(report, message_at)
        yield test
    for hit in report.hits("unittest-progress"):
        fields = hit.fields()
        yield FailedTest(unittest_name(fields["test"], fields["suite"]), hit)


def exception_of(report: RunnerOutput, opening: int, end: int) -> int | None:
    """Find the line that ends the traceback opened at `opening`, or ends the last one chained to it."""
    lines, found, inside = report.lines, None, True
    indent = lines[opening].indent
    for at, line in lines.filled(opening + 1, min(end, opening + _MAX_TRACEBACK_LINES)):
        if inside and line.indent <= indent and not line.body.startswith(_TRACEBACK):
            found, inside = at, False
        elif not inside and line.body.startswith(("During handling of the", "The above exception was")):
            inside = True
        elif not inside and at > (found or 0) + 8:
            break
    return found


def _child_exception(report: RunnerOutput, starts: list[int], before: int) -> int | None:
    """Find the error that a child process printed while the test ran, which only saw its exit code."""
    for at in starts:
        for index, line in report.lines.filled(at, min(before, at + 60)) if at < before else ():
            if _TRACEBACK in line.body:
                return exception_of(report, index, before)
            if index > at and " ... " in line.body:
                break
    return None


def _test_starts(report: RunnerOutput) -> dict[str, list[int]]:
    """Map each test method to the lines on which a verbose run announces it."""
    starts = defaultdict(list)
    for at in report.containing(") ... "):
        starts[report.lines[at].body.partition(" (")[0]].append(at)
    return starts


def last_frame(report: RunnerOutput, message_at: int) -> tuple[str | None, int | None]:
    """Find the innermost frame above an exception that is the project's own code."""
    for _, line in report.lines.filled(message_at - 1, message_at - 40):
        if line.body.startswith(_TRACEBACK):
            break
        frame = _FRAME.fields(line.body) if line.body.startswith('File "') else None
        if frame and not any(part in frame["file"] for part in _LIBRARY):
            return frame["file"], int(frame["line"])
    return None, None
