"""Recognises a job that only sums up other jobs, and says little or nothing when one of them failed."""

from collections.abc import Iterator
from dataclasses import replace

from whyred.category import Category
from whyred.diagnosis.describing.failures import one_line
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.purpose import OTHER_JOBS_RESULT
from whyred.diagnosis.ranking.steps import ReadStep, only_reports
from whyred.diagnosis.result import Failure
from whyred.diagnosis.signature import line_signature
from whyred.diagnosis.tools.ci_services.rules import GATE_JOB

_MAX_LINES = 50
# A result that the runner filled into the script or its environment is another job's.
_FILLED_IN = Pattern(r"(?:^|[^\w-])(?:failure|cancelled)\b")
_RESULT = Pattern(r"(?:[:=>(] *|\b(?:is|was|result|status) )\W?(?:failure|cancelled)\W*$")
_VERDICT = Pattern(r"(?i)^\W*(?:\w+:? ){0,5}(?:checks|jobs?|tests|builds?|ci|matrix) (?:\w+ )?failed\b")


def as_summary_job(read: ReadStep, failures: tuple[Failure, ...]) -> tuple[Failure, ...]:
    """The step's failures, or if no rule knows them and it only sums up other jobs, one that says so."""
    if not read.step.exited or read.step.service != "github" or any(one.rule for one in failures):
        return failures
    sign = next(_signs(read), None)
    if sign is None:
        return failures
    shown = failures[0] if failures else _failure_at(*sign)
    return (replace(shown, category=Category.CONFIG, rule=GATE_JOB.id, generic=True, consequence=True),)


def _failure_at(number: int, text: str) -> Failure:
    line, excerpt = one_line(text), (number, number)
    return Failure(
        Category.CONFIG, line, number, line_signature(line), excerpt=excerpt, excerpt_lines=(line,)
    )


def _signs(read: ReadStep) -> Iterator[tuple[int, str]]:
    """The lines that show a summary job, with their numbers, the most telling first."""
    step, lines = read.step, read.ranking.step.lines
    if not _FILLED_IN.found_in(step.command) and not only_reports(step):
        return
    printed = [(lines.number(at), lines[at].text) for at in range(len(lines))[-_MAX_LINES:]]
    yield from ((number, text) for number, text in printed if _RESULT.found_in(text))
    script = enumerate(step.command.split("\n"), step.first_line)
    yield from ((number, text) for number, text in script if OTHER_JOBS_RESULT.found_in(text))
    if only_reports(step):
        yield from ((number, text) for number, text in printed if _VERDICT.found_in(text))
