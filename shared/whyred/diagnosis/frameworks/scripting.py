"""Jest, Vitest, Playwright, Mocha, Jasmine, RSpec, minitest, ExUnit and TAP."""

from collections.abc import Iterator

from whyred.diagnosis.frameworks.report import FailedTest, RunnerOutput, only_a_place
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.scanning import Hit

_MINITEST = Pattern(r"^(?P<test>[\w:]+.*#\w.*?)(?: \[(?P<file>[^\]]+):(?P<line>\d+)\])?:$")
_FRAME = Pattern(r"^(?:at |❯ )(?:.*[ (])?(?P<file>\S+\.[cm]?[jt]sx?):(?P<line>\d{1,9}):\d+\)?$")
_TAP_MESSAGE = Pattern(r"^(?:(?:error|message): [^|>]|operator: |\w*Error\b|# +(?:got|`))")


def read_jest(report: RunnerOutput) -> Iterator[FailedTest]:
    if not report.has("jest-file") and not report.has("tests-end"):
        return  # a bullet in something else, such as systemctl's status
    for hit in report.hits("jest"):
        name, opening = hit.fields()["test"], report.before("jest-file", hit.at)
        file = opening.fields()["file"] if opening else None
        whole_file = name == "Test suite failed to run"
        test = report.failed(file if file and whole_file else name, hit, report.message_below(hit.at))
        test.file, test.title = file, "" if whole_file else name.replace(" › ", " ")
        yield _located(report, test)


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
        yield _located(report, test)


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


def read_numbered(report: RunnerOutput) -> Iterator[FailedTest]:
    """Mocha, Jasmine and RSpec number their failures under a heading. RSpec then lists them with places."""
    places = {hit.fields()["test"]: hit for hit in report.hits("rspec")}
    expected = 1
    for hit in report.hits("numbered-test"):
        heading = report.before("numbered-failures", hit.at)
        number = int(hit.line.body.partition(")")[0][:9])
        opens = heading is not None and number == 1 and hit.at - heading.at <= 6
        if not opens and (number != expected or expected == 1):
            continue
        assert heading is not None
        is_mocha = heading.line.body != "Failures:"
        expected = 1 if is_mocha and heading.line.body.startswith(f"{number} ") else number + 1
        name, last = _mocha_title(report, hit) if is_mocha else (hit.fields()["test"], hit.at)
        message_at = report.message_below(last)
        test = report.failed(name, hit, message_at)
        if listed := places.pop(name, None):
            _as_rspec(report, test, listed)
        yield _located(report, test) if is_mocha else test
    for name, listed in places.items():
        test = FailedTest(name, listed)
        _as_rspec(report, test, listed)
        yield test


def _mocha_title(report: RunnerOutput, hit: Hit) -> tuple[str, int]:
    """Each enclosing suite has a line of its own; the test's ends in a colon."""
    parts = [hit.fields()["test"]]
    for at in range(hit.at, hit.at + 10):
        if parts[-1].endswith(":"):
            return " ".join(parts)[:-1], at
        parts.append(report.lines[at + 1].body)
    return parts[0], hit.at


def _as_rspec(report: RunnerOutput, test: FailedTest, listed: Hit) -> None:
    fields = listed.fields()
    test.header = test.header._replace(rule=listed.rule)
    test.file, test.file_line = fields["file"], int(fields["line"]) if "line" in fields else None
    if test.message_at is not None and test.message.startswith("Failure/Error:"):  # that is the source line
        at = report.message_below(test.message_at, 3)
        if at is not None and not report.lines[at].body.startswith("#"):
            test.message_at, test.message = at, report.lines[at].body


def read_minitest(report: RunnerOutput) -> Iterator[FailedTest]:
    for hit in report.hits("minitest"):
        if fields := _MINITEST.fields(report.lines[hit.at + 1].body):
            test = report.failed(fields["test"], hit, report.message_below(hit.at + 1))
            test.file, test.file_line = fields.get("file"), int(fields["line"]) if "line" in fields else None
            yield test


def read_exunit(report: RunnerOutput) -> Iterator[FailedTest]:
    for hit in report.hits("exunit"):
        test = report.failed(hit.fields()["test"], hit, report.message_below(hit.at))
        test.file, test.file_line = only_a_place(report.lines[hit.at + 1].body)
        yield test


def read_tap(report: RunnerOutput) -> Iterator[FailedTest]:
    for hit in report.hits("tap"):
        below = []
        for at, body in report.section(hit.at, 10):
            if body.startswith("ok "):
                break
            below.append((at, body))
        if any("subtestsFailed" in body for _, body in below):
            continue
        message_at = next((at for at, body in below if _TAP_MESSAGE.found_in(body)), None)
        if message_at is None:
            message_at = next((at + 1 for at, body in below if body.startswith("error: |")), None)
        yield report.failed(hit.fields()["test"], hit, message_at)


def read_phpt(report: RunnerOutput) -> Iterator[FailedTest]:
    """The difference from the expected output comes before the test's name."""
    for hit in report.hits("phpt"):
        fields, message_at = hit.fields(), None
        if report.lines[hit.at - 1].body.endswith("==DONE========"):
            above = report.lines.filled(hit.at - 2, hit.at - 200)
            message_at = next((at + 1 for at, line in above if line.body.endswith("==DIFF========")), None)
        test = report.failed(fields["test"], hit, message_at)
        test.file = fields["file"]
        yield test


def _located(report: RunnerOutput, test: FailedTest) -> FailedTest:
    """Adds the place of the first stack frame that is in the test's file, or else outside the libraries."""
    for _, body in report.section(test.message_at or test.header.at, 30):
        frame = _FRAME.fields(body) if body.startswith(("at ", "❯ ")) and "node_modules" not in body else None
        if frame and frame["file"].endswith(test.file or ""):
            test.file, test.file_line = test.file or frame["file"], int(frame["line"])
            break
    return test
