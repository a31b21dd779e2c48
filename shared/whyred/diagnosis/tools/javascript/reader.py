"""Reads the failed tests of Jest, Vitest and Playwright."""

from collections.abc import Iterator

from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.signature import repository_path
from whyred.diagnosis.tools.runner_output import FailedTest, RunnerOutput

_FRAME = Pattern(r"^(?:at |❯ )(?:.*[ (])?(?P<file>\S+\.[cm]?[jt]sx?):(?P<line>\d{1,9}):\d+\)?$")
_SCRIPTS = (".js", ".cjs", ".mjs", ".ts", ".cts", ".mts")
_ABSOLUTE = Pattern(r"^(?:/|[A-Za-z]:\\)\S+$")
_CRASH_ERROR = Pattern(r"^(?:# )?\w*Error(?: \[\w+\])?: ")
_NODE_RESULTS = ("ok ", "not ok ", "✔ ", "✖ ")
_BUN_FAILED = "(fail) "
_BUN_RESULTS = (_BUN_FAILED, "(pass) ", "(skip) ", "(todo) ", "bun test v")
_BUN_ERROR = Pattern(r"^(?:error|\w*Error): ")


def read_jest(report: RunnerOutput) -> Iterator[FailedTest]:
    if not report.has("jest-file") and not report.has("tests-end"):
        return  # a bullet in something else, such as systemctl's status
    for hit in report.hits("jest"):
        name, opening = hit.fields()["test"], report.before("jest-file", hit.at)
        file = opening.fields()["file"] if opening else None
        whole_file = name == "Test suite failed to run"
        test = report.failed(file if file and whole_file else name, hit, report.message_below(hit.at))
        test.file, test.title = file, "" if whole_file else name.replace(" › ", " ")
        test.package, test.passes_with = "" if whole_file else file or "", file
        yield with_stack_place(report, test)


def read_jest_files(report: RunnerOutput) -> Iterator[FailedTest]:
    """Some reporters name only the files that failed."""
    for hit in report.hits("jest-file") if not report.has("jest") and not report.has("vitest") else ():
        errors = (at for at, body in report.section(hit.at, 8) if "Error" in body.partition(":")[0])
        test = report.failed(hit.fields()["file"], hit, next(errors, None))
        test.file = test.name
        yield test


def read_vitest(report: RunnerOutput) -> Iterator[FailedTest]:
    message_at, following = None, -1
    for hit in reversed(report.hits("vitest")):
        if following != hit.at + 1:  # tests with one error are listed together above it
            message_at = report.message_below(hit.at)
        following, fields = hit.at, hit.fields()
        title = fields.get("test", "")
        test = report.failed(f"{fields['file']} > {title}" if title else fields["file"], hit, message_at)
        test.file, test.title = fields["file"], title.replace(" > ", " ")
        test.passes_with = test.file
        test.package = hit.line.body.partition(fields["file"])[0].removeprefix("FAIL").strip(" |")  # project
        yield with_stack_place(report, test)


def read_playwright(report: RunnerOutput) -> Iterator[FailedTest]:
    flaky = [
        line.body
        for hit in report.hits("playwright-flaky")[:50]
        for _, line in report.lines.filled(
            hit.at + 1, hit.at + 1 + min(200, int(hit.line.body.split()[0][:9]))
        )
    ]
    for hit in report.hits("playwright"):
        fields = hit.fields()
        file = fields["file"].replace("\\", "/")
        test = report.failed(f"{file} › {fields['test']}", hit, report.message_below(hit.at))
        test.file, test.file_line = file, int(fields["line"])
        listed = hit.line.body.partition(") ")[2].rstrip("─ ")
        test.flaky = any(one.rstrip("─ ") == listed for one in flaky)
        yield test


def read_node_and_bun(report: RunnerOutput) -> Iterator[FailedTest]:
    """node:test prints an error under its test's name. Bun prints it above."""
    suites = {report.lines[at].body.removeprefix("▶ ") for at in report.containing("▶ ")}
    for hit in report.hits("node-test"):
        fields, is_bun = hit.fields(), hit.line.body.startswith(_BUN_FAILED)
        # node:test marks a suite like a test, and gotestsum a package.
        if fields["test"] in suites or fields["test"].startswith(" "):
            continue
        message_at = _bun_error_above(report, hit.at) if is_bun else report.message_below(hit.at)
        test = report.failed(fields["test"], hit, message_at)
        test.file, test.file_line = fields.get("file"), int(fields["line"]) if "line" in fields else None
        test.title = test.name
        if is_bun and message_at is None and "timed out" in report.lines[hit.at + 1].body:
            test.message_at, test.message = hit.at + 1, report.lines[hit.at + 1].body.removeprefix("^ ")
        if is_bun:
            yield test if message_at is None else with_stack_place(report, test)
        else:
            yield with_crash_above(report, test)


def node_test_name(name: str) -> str:
    """node:test names a whole file by its absolute path."""
    return repository_path(name) if name.endswith(_SCRIPTS) and _ABSOLUTE.found_in(name) else name


def with_crash_above(report: RunnerOutput, test: FailedTest) -> FailedTest:
    """Of a file that crashed, node:test says only 'test failed'. The error is in the output above that."""
    if "'test failed'" not in test.message:
        return test
    test.name = node_test_name(test.name)
    for at, line in report.lines.filled(test.header.at - 1, test.header.at - 80):
        if line.body.startswith(_NODE_RESULTS):
            break
        if _CRASH_ERROR.found_in(line.text):
            test.message_at, test.message = at, line.body.removeprefix("# ")
            break
    return test


def _bun_error_above(report: RunnerOutput, at: int) -> int | None:
    found = None
    for index, line in report.lines.filled(at - 1, at - 80):
        if line.body.startswith(_BUN_RESULTS):
            break
        if _BUN_ERROR.found_in(line.body) and line.level != "annotated":
            found = index
            if report.lines[index - 1].body == "^":  # the source is quoted just above the test's own error
                break
    return found


def with_stack_place(report: RunnerOutput, test: FailedTest) -> FailedTest:
    """Adds the place of the first stack frame that is in the test's file, or else outside the libraries."""
    for _, body in report.section(test.message_at or test.header.at, 30):
        frame = _FRAME.fields(body) if body.startswith(("at ", "❯ ")) and "node_modules" not in body else None
        if frame and frame["file"].endswith(test.file or ""):
            test.file, test.file_line = test.file or frame["file"], int(frame["line"])
            break
    return test
