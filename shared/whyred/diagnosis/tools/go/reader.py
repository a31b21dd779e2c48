"""Reads the failed tests of go test, gotestsum and Ginkgo."""

import re
from collections.abc import Iterator
from itertools import takewhile

from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.scanning import Hit
from whyred.diagnosis.tools.runner_output import FailedTest, RunnerOutput

_GO_LOG = Pattern(r"^(?P<file>\S+\.go):(?P<line>\d+):(?: (?P<message>.*))?$")
# The surer signs come first: a test's own log may well say what should happen.
_GO_TROUBLE = (
    Pattern(r"(?i)^(?:error|fail|unexpected)|\b(?:got|want|mismatch|but)\b|timed out|race detected"),
    Pattern(r"\b(?:ERROR|FAILED)\b"),
    Pattern(r"(?i)expected[^ ]|expected [^e]|want|timed? ?out|should|\bfailed\b|could not|unable to"),
)
_MODULE = re.compile(r"(?:(?:github|gitlab|bitbucket)\.\w+/[^/]+|\w[\w-]*\.[\w.-]+)/[^/]+(?=/|$)")
_GO_RUNNING = Pattern(r"^(?P<test>\S+) \(\d[\d.hm]*s\)$")
# A test's own output may begin alike: testify heads its diffs with `--- Expected`.
_GO_BORDER = re.compile(r"=== (?:RUN|PAUSE|CONT|NAME|FAIL|SKIP)\b|(?:--- )?(?:FAIL|PASS|SKIP|BENCH)\b|ok  ")


def package_in_module(import_path: str) -> str:
    """Spell a package as gotestsum's log does: without the module, as far as its name can be guessed."""
    module = _MODULE.match(import_path)
    return (import_path[module.end() :] if module else import_path).strip("./")


def read_go(report: RunnerOutput) -> Iterator[FailedTest]:
    summed_up = [(hit, hit.fields()) for hit in report.hits("gotestsum")]
    listed = {fields["test"] for _, fields in summed_up}
    plain = [(hit, hit.fields()) for hit in report.hits("go-test")]
    found = [(hit, fields) for hit, fields in plain if fields["test"] not in listed] + summed_up
    tests = [_in_its_package(report, hit, fields) for hit, fields in found]
    attempts = {
        (test.package, test.name): int(fields["attempt"])
        for test, (_, fields) in zip(tests, found, strict=True)
        if "attempt" in fields
    }
    last_attempt = max(attempts.values(), default=0)
    parents = {
        (test.package, test.name[:end]) for test in tests for end, c in enumerate(test.name) if c == "/"
    }
    for test in tests:
        if (test.package, test.name) not in parents:
            # gotestsum lists every attempt, so a test that is missing from the last has passed.
            test.flaky = attempts.get((test.package, test.name), 0) < last_attempt
            _read_go_output(
                report, test, _go_output_below(report, test.header) or _go_output_above(report, test)
            )
            yield test


def read_go_timeout(report: RunnerOutput) -> Iterator[FailedTest]:
    """A package that runs out of time panics, and lists the tests that had not ended."""
    for panic in report.hits("go-panic"):
        if panic.line.body.startswith("panic: test timed out after"):
            listed = (_GO_RUNNING.fields(body) for _, body in report.section(panic.at + 1, 50))
            running = list(takewhile(bool, listed))
            names = [fields["test"] for fields in running if fields]
            for name in names:
                if not any(other.startswith(f"{name}/") for other in names):
                    test = _in_its_package(report, panic, {"test": name})
                    test.message_at, test.message = panic.at, panic.line.body
                    yield test


def _in_its_package(report: RunnerOutput, hit: Hit, fields: dict[str, str]) -> FailedTest:
    if "suite" in fields:
        suite = f"./{fields['suite']}"
    else:
        verdict = report.after("go-package", hit.at)
        suite = verdict.fields()["suite"] if verdict else "./..."
    package = package_in_module(suite)
    whole = None if suite == "./..." else package
    return FailedTest(fields["test"], hit, suite=suite, package=package, passes_with=whole)


def _go_output_below(report: RunnerOutput, hit: Hit) -> list[int]:
    output = []
    for at, body in report.section(hit.at, 60):
        if _GO_BORDER.match(body):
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
        if _GO_BORDER.match(line.body):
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
        marked = (
            one for sign in _GO_TROUBLE for one in logged if sign.found_in(one[1].get("message", "error"))
        )
        at, fields = next(marked, logged[-1])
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
