"""go test, Ginkgo, cargo test, JUnit under Maven, Gradle and Ant, and GoogleTest."""

from collections.abc import Iterator

from whyred.diagnosis.frameworks.report import FailedTest, RunnerOutput
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.scanning import Hit

_GO_LOG = Pattern(r"^(?P<file>\S+\.go):(?P<line>\d+):(?: (?P<message>.*))?$")
_GO_TROUBLE = Pattern(
    r"(?i)^(?:error|fail|unexpected)|expected[^ ]|expected [^e]|want|mismatch|timed? ?out|should"
    r"|race detected"
)
_GO_BORDERS = ("=== ", "--- ", "FAIL", "PASS", "ok  ")
_RUST_PANIC = Pattern(r"panicked at (?:'(?P<message>.*)', )?(?P<file>\S+?):(?P<line>\d+):\d+:?$")
_GOOGLETEST_PLACE = Pattern(r"^(?:\d+: )?(?P<file>\S+?)(?::|\()(?P<line>\d+)\)?: (?:Failure$|error: )")
_SUREFIRE_ENTRY = Pattern(
    r"^(?:(?P<suite>[A-Z][\w$]*)(?:>[\w$]+)?\.(?P<test>\w+)(?::\d+\S*)?(?: |$)"
    r"|(?P<test_2>\w+)\((?P<suite_2>[\w.$]+\.[\w$]+)\)(?:: |$))(?P<message>.*)"
)
_JAVA_FRAME = Pattern(r"\((?P<file>\w+\.\w+):(?P<line>\d+)\)$| at (?P<file_2>\w+\.\w+):(?P<line_2>\d+)$")


def junit_name(suite: str, method: str) -> str:
    """As Surefire 3 spells it, without the signature that JUnit 5 adds."""
    name, _, rest = method.partition("(")
    return f"{suite}.{name}{rest.partition(')')[2]}" if suite else f"{name}{rest.partition(')')[2]}"


def read_go(report: RunnerOutput) -> Iterator[FailedTest]:
    hits = report.hits("go-test") + report.hits("gotestsum")
    fields = [hit.fields() for hit in hits]
    reruns = {one["test"]: int(one["attempt"]) for one in fields if "attempt" in one}
    parents = {
        name[:end] for one in fields for name in [one["test"]] for end, c in enumerate(name) if c == "/"
    }
    for hit, one in zip(hits, fields, strict=True):
        if one["test"] in parents:
            continue
        test = FailedTest(one["test"], hit)
        # gotestsum lists every attempt, so a test that is missing from the last has passed.
        test.flaky = bool(reruns) and reruns.get(test.name, 0) < max(reruns.values())
        _read_go_output(report, test, _go_output_below(report, hit) or _go_output_above(report, test))
        package = report.after("go-package", hit.at)
        test.suite = (
            f"./{one['suite']}" if "suite" in one else package.fields()["suite"] if package else "./..."
        )
        yield test


def _go_output_below(report: RunnerOutput, hit: Hit) -> list[int]:
    output = []
    for at, body in report.section(hit.at, 60):
        if body.startswith(_GO_BORDERS):
            break
        output.append(at)
    own = output and (
        report.lines[output[0]].indent > hit.line.indent or "panic: " in report.lines[output[0]].body
    )
    return output if own else []


def _go_output_above(report: RunnerOutput, test: FailedTest) -> list[int]:
    """With -v, a test's output follows the `=== RUN`, `CONT` or `NAME` lines that name it."""
    output: list[int] = []
    run: list[int] = []
    for at, line in report.lines.filled(test.header.at - 1, test.header.at - 600):
        if line.body.startswith("=== ") and line.body.endswith(f" {test.name}"):
            output = run[::-1] + output
            if line.body.startswith("=== RUN"):
                break
        if line.body.startswith(_GO_BORDERS):
            run = []
        else:
            run.append(at)
    return output


def _read_go_output(report: RunnerOutput, test: FailedTest, output: list[int]) -> None:
    """t.Log and t.Error print alike, so the first line that reads as an error wins, or else the last."""
    lines = report.lines
    logged = [
        (at, fields)
        for at in output
        if ".go:" in lines[at].body and (fields := _GO_LOG.fields(lines[at].body))
    ]
    if panic := next((at for at in output if lines[at].body.startswith("panic: ")), None):
        test.message_at, test.message = panic, lines[panic].body.partition(" [recovered")[0]
    elif logged:
        at, fields = next(
            (one for one in logged if _GO_TROUBLE.found_in(one[1].get("message", "error"))), logged[-1]
        )
        test.message_at, test.message = at, fields.get("message", "")
        test.file, test.file_line = fields["file"], int(fields["line"])
        if not test.message:  # testify goes on below
            below = [index for index in output if index > at]
            at = next(
                (index for index in below if lines[index].body.startswith("Error:")),
                below[0] if below else at,
            )
            at += lines[at].body.endswith("unexpected error:")
            test.message_at, test.message = at, " ".join(lines[at].body.removeprefix("Error:").split())


def read_ginkgo(report: RunnerOutput) -> Iterator[FailedTest]:
    details = [
        at for at in report.lines.containing("[FAILED] ") if report.lines[at].body.startswith("[FAILED] ")
    ]
    details = [at for at in details if not report.lines[at].body.startswith("[FAILED] in [")]
    hits = report.hits("ginkgo")
    for n, hit in enumerate(hits):
        yield report.failed(hit.fields()["test"], hit, details[n] if len(details) == len(hits) else None)


def read_cargo(report: RunnerOutput) -> Iterator[FailedTest]:
    for hit in report.hits("cargo-test"):
        test = FailedTest(hit.fields()["test"], hit)
        if not hit.line.body.startswith("test "):
            _read_rust_output(report, test)
        elif (panic := report.after("rust-panic", hit.at)) and f"'{test.name}'" in panic.line.body:
            _read_panic(report, test, panic.at)
        yield test


def _read_rust_output(report: RunnerOutput, test: FailedTest) -> None:
    for at, body in report.section(test.header.at, 200):
        if "panicked at" in body:
            _read_panic(report, test, at)
            return
        if test.message_at is None and body.startswith(("Error: ", "error", "note: test did not panic")):
            test.message_at, test.message = at, body


def _read_panic(report: RunnerOutput, test: FailedTest, at: int) -> None:
    body = report.lines[at].body
    fields = _RUST_PANIC.fields(body) or {"message": body.partition("panicked at ")[2]}
    test.message_at = at if "message" in fields else report.lines.next_filled(at) or at
    test.message = fields.get("message") or report.lines[test.message_at].body
    if "file" in fields:
        test.file, test.file_line = fields["file"], int(fields["line"])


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


def read_googletest(report: RunnerOutput) -> Iterator[FailedTest]:
    for hit in report.hits("googletest"):
        test = FailedTest(hit.fields()["test"], hit)
        for at, line in report.lines.filled(hit.at - 1, hit.at - 200):
            if "[ RUN      ]" in line.body or "[  FAILED  ]" in line.body or "[======" in line.body:
                break
            if place := _GOOGLETEST_PLACE.fields(line.body):
                test.message_at = at + line.body.endswith("Failure")
                test.message = report.lines[test.message_at].body.rpartition(": error: ")[2]
                test.file, test.file_line = place["file"], int(place["line"])
        yield test
