"""Reads the failed tests of phpt."""

from collections.abc import Iterator

from whyred.diagnosis.tools.runner_output import FailedTest, RunnerOutput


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
