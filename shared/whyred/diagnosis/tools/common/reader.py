"""Reads the failed tests of TAP, and of the runners that number their failures: Mocha, Jasmine and RSpec."""

from collections.abc import Iterator

from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.scanning import Hit
from whyred.diagnosis.signature import repository_path
from whyred.diagnosis.tools.javascript.reader import with_crash_above, with_stack_place
from whyred.diagnosis.tools.runner_output import FailedTest, RunnerOutput

_TAP_MESSAGE = Pattern(r"^(?:(?:error|message): [^|>]|operator: |\w*Error\b|# +(?:got|`))")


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
        _past_quoted_source(report, test)
        if listed := places.pop(name, None):
            _as_rspec(test, listed)
        if is_mocha:
            test.package = repository_path(with_stack_place(report, test).file or "")
        yield test
    for name, listed in places.items():
        test = FailedTest(name, listed)
        _as_rspec(test, listed)
        yield test


def _mocha_title(report: RunnerOutput, hit: Hit) -> tuple[str, int]:
    """Each enclosing suite has a line of its own; the test's ends in a colon."""
    parts = [hit.fields()["test"]]
    for at in range(hit.at, hit.at + 10):
        if parts[-1].endswith(":"):
            return " ".join(parts)[:-1], at
        if report.lines[at + 1].indent <= hit.line.indent:  # WebdriverIO has the whole title on one line
            break
        parts.append(report.lines[at + 1].body)
    return parts[0], hit.at


def _as_rspec(test: FailedTest, listed: Hit) -> None:
    fields = listed.fields()
    test.header = test.header._replace(rule=listed.rule)
    test.file, test.file_line = fields["file"], int(fields["line"]) if "line" in fields else None


def _past_quoted_source(report: RunnerOutput, test: FailedTest) -> None:
    """RSpec quotes the failed line of source before the error."""
    if test.message_at is not None and test.message.startswith("Failure/Error:"):
        at = report.message_below(test.message_at, 3)
        if at is not None and not report.lines[at].body.startswith("#"):
            test.message_at, test.message = at, report.lines[at].body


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
        yield with_crash_above(report, report.failed(hit.fields()["test"], hit, message_at))
