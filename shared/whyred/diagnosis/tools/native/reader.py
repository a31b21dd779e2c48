"""Reads the failed tests of GoogleTest."""

from collections.abc import Iterator

from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.tools.runner_output import FailedTest, RunnerOutput

_GOOGLETEST_PLACE = Pattern(r"^(?:\d+: )?(?P<file>\S+?)(?::|\()(?P<line>\d+)\)?: (?:Failure$|error: )")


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
