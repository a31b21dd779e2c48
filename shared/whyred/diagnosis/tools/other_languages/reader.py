"""Reads the failed tests of ExUnit."""

from collections.abc import Iterator

from whyred.diagnosis.tools.runner_output import FailedTest, RunnerOutput, only_a_place


def read_exunit(report: RunnerOutput) -> Iterator[FailedTest]:
    for hit in report.hits("exunit"):
        test = report.failed(hit.fields()["test"], hit, report.message_below(hit.at))
        test.file, test.file_line = only_a_place(report.lines[hit.at + 1].body)
        yield test
