"""Reads the failed tests of cargo test and nextest."""

import re
from collections.abc import Iterator

from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.tools.runner_output import FailedTest, RunnerOutput

_CRATE = re.compile(r"(\w[\w./-]*?)/(?:src|tests)/")
_RUST_PANIC = Pattern(r"panicked at (?:'(?P<message>.*)', )?(?P<file>\S+?):(?P<line>\d+):\d+:?$")


def read_cargo(report: RunnerOutput) -> Iterator[FailedTest]:
    last_failures = {hit.fields()["test"]: hit.at for hit in report.hits("cargo-test")}
    retried = (at for at in report.containing("PASS") if report.lines[at].body.startswith("TRY "))
    passes = {report.lines[at].body.rpartition(" ")[2]: at for at in retried}  # nextest's
    for hit in report.hits("cargo-test"):
        test = FailedTest(hit.fields()["test"], hit)
        if not hit.line.body.startswith("test "):
            _read_rust_output(report, test)
        elif (panic := report.after("rust-panic", hit.at)) and f"'{test.name}'" in panic.line.body:
            _read_panic(report, test, panic.at)
        test.package = crate_of(test.file or "")
        test.flaky = passes.get(test.name, -1) > last_failures[test.name]
        yield test


def crate_of(file: str) -> str:
    """Return the folder of the workspace member that a panic's file is in, or ""."""
    found = _CRATE.match(file.replace("\\", "/"))
    return found[1] if found else ""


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
