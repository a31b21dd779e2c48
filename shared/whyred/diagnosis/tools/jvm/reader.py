"""Reads the failed tests of JUnit under Maven, Gradle, Ant and its own console."""

from collections.abc import Iterator

from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.scanning import Hit
from whyred.diagnosis.tools.runner_output import FailedTest, RunnerOutput

_SUREFIRE_ENTRY = Pattern(
    r"^(?:(?P<suite>[A-Z][\w$]*)(?:>[\w$]+)?\.(?P<test>\w+)(?::\d+\S*)?(?: |$)"
    r"|(?P<test_2>\w+)\((?P<suite_2>[\w.$]+\.[\w$]+)\)(?:: |$))(?P<message>.*)"
)
_JAVA_FRAME = Pattern(r"\((?P<file>\w+\.\w+):(?P<line>\d+)\)$| at (?P<file_2>\w+\.\w+):(?P<line_2>\d+)$")


def junit_name(suite: str, method: str) -> str:
    """As Surefire 3 spells it, without the signature that JUnit 5 adds."""
    name, _, rest = method.partition("(")
    return f"{suite}.{name}{rest.partition(')')[2]}" if suite else f"{name}{rest.partition(')')[2]}"


def read_surefire(report: RunnerOutput) -> Iterator[FailedTest]:
    flakes = [
        line.body
        for hit in report.hits("surefire-flakes")[:20]
        for _, line in report.lines.filled(hit.at + 1, hit.at + 200)
    ]
    for hit in report.hits("surefire"):
        fields, owner = hit.fields(), report.before("surefire-class", hit.at)
        suite, method = fields.get("suite", ""), fields["test"]
        if not suite:
            owner_name = owner.fields().get("suite", "") if owner else ""
            prefix, _, last = method.partition("(")[0].partition("[")[0].rpartition(".")
            is_class = method == owner_name or (prefix and last[:1].isupper() and prefix.islower())
            suite, method = (
                ("", method) if is_class else (prefix or owner_name, method.removeprefix(f"{prefix}."))
            )
        test = _junit_test(report, hit, suite, method)
        test.passes_with = suite or None
        test.flaky = any(one.startswith((test.name, f"{method}({suite})")) for one in flakes)
        yield test


def read_surefire_summary(report: RunnerOutput) -> Iterator[FailedTest]:
    """With -q, or its output sent to files, Surefire names failed tests only in its closing list."""
    headings = report.hits("surefire-summary") + [
        hit for hit in report.hits("numbered-failures") if hit.line.level == "error"
    ]
    for hit in headings[:50] if not report.has("surefire") else ():
        for at, body in report.section(hit.at, 300):
            if fields := _SUREFIRE_ENTRY.fields(body):
                name = junit_name(fields["suite"], fields["test"])
                yield FailedTest(name, Hit(at, report.lines[at], hit.rule), at, fields.get("message", ""))


def read_gradle(report: RunnerOutput) -> Iterator[FailedTest]:
    for hit in report.hits("gradle-test"):
        fields = hit.fields()
        yield _junit_test(report, hit, fields["suite"], fields["test"])


def read_ant(report: RunnerOutput) -> Iterator[FailedTest]:
    for hit in report.hits("ant-test"):
        fields, above = hit.fields(), report.lines[hit.at - 1].body.split()
        if "test" in fields:
            yield _junit_test(report, hit, fields["suite"], fields["test"])
        elif above[:1] == ["Testcase:"] and len(above) > 1:
            owner = report.before("ant-suite", hit.at)
            yield _junit_test(report, hit, owner.fields()["suite"] if owner else "", above[1])


def read_junit_console(report: RunnerOutput) -> Iterator[FailedTest]:
    for hit in report.hits("junit-console"):
        fields = hit.fields()
        test = _junit_test(report, hit, fields["suite"], fields["test"])
        for at, body in report.section(hit.at, 3):
            if body.startswith("=> "):
                test.message_at, test.message = at, body[3:]
        yield test


def _junit_test(report: RunnerOutput, hit: Hit, suite: str, method: str) -> FailedTest:
    test = report.failed(junit_name(suite, method), hit, report.message_below(hit.at, 3))
    test.suite, test.title = suite, method.partition("(")[0].partition("[")[0]
    own_file = suite.rpartition(".")[2].partition("$")[0] + "."
    for _, body in report.section(hit.at, 15):
        if own_file in body and (frame := _JAVA_FRAME.fields(body)):
            test.file, test.file_line = frame["file"], int(frame["line"])
            break
    return test
