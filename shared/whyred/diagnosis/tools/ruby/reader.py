"""Reads the failed tests of minitest."""

from collections.abc import Iterator

from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.tools.runner_output import FailedTest, RunnerOutput

_MINITEST = Pattern(r"^(?P<test>[\w:]+.*#\w.*?)(?: \[(?P<file>[^\]]+):(?P<line>\d+)\])?:$")


def read_minitest(report: RunnerOutput) -> Iterator[FailedTest]:
    for hit in report.hits("minitest"):
        if fields := _MINITEST.fields(report.lines[hit.at + 1].body):
            test = report.failed(fields["test"], hit, report.message_below(hit.at + 1))
            test.file, test.file_line = fields.get("file"), int(fields["line"]) if "line" in fields else None
            yield test
