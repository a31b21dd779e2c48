"""Recognises a job that only sums up other jobs, and says little or nothing when one of them failed."""

from collections.abc import Iterator

from whyred.category import Category
from whyred.diagnosis.failures import one_line
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.purpose import OTHER_JOBS_RESULT
from whyred.diagnosis.result import Failure
from whyred.diagnosis.signature import line_signature
from whyred.diagnosis.steps import ReadStep, only_reports

_MAX_LINES = 50
_RESULT = Pattern(r"(?:[:=>] *|\w (?:is|was) )\W?(?P<result>success|skipped|failure|cancelled)\W*$")
_VERDICT = Pattern(r"(?i)^\W*(?:\w+:? ){0,5}(?:checks|jobs?|tests|builds?|ci|matrix) (?:\w+ )?failed\b")


def gate_failures(read: ReadStep) -> tuple[Failure, ...]:
    for number, text in _signs(read) if read.step.exited and read.step.service == "github" else ():
        line = one_line(text)
        failure = Failure(
            Category.CONFIG,
            line,
            number,
            line_signature(line),
            rule="gate-job",
            generic=True,
            consequence=True,
            excerpt=(number, number),
            excerpt_lines=(line,),
        )
        return (failure,)
    return ()


def _signs(read: ReadStep) -> Iterator[tuple[int, str]]:
    """The lines that show a gate, with their numbers, the most telling first."""
    step, lines = read.step, read.ranking.report.lines
    printed = [
        (lines.number(at), line.text)
        for at, line in lines.filled(max(0, len(lines) - _MAX_LINES), len(lines))
    ]
    results = [(number, text, found["result"]) for number, text in printed if (found := _RESULT.fields(text))]
    if len(results) > 1 or only_reports(step):
        yield from ((number, text) for number, text, result in results if result in ("failure", "cancelled"))
    script = enumerate(step.command.split("\n"), step.first_line)
    yield from ((number, text) for number, text in script if OTHER_JOBS_RESULT.found_in(text))
    if only_reports(step):
        yield from ((number, text) for number, text in printed if _VERDICT.found_in(text))
