"""Reads a test command's output and reports into what the gate decides on."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from whyred.category import Category
from whyred.diagnosis.engine import diagnose, recovered_tests
from whyred.diagnosis.passes import passed_tests
from whyred.diagnosis.result import Diagnosis
from whyred.flakes.gate.decision import CommandOutcome
from whyred.flakes.gate.summaries import NumberedLine, RunnerSummary, read_summaries
from whyred.flakes.reports.merging import passes_of, with_report
from whyred.flakes.reports.results import Report
from whyred.logs.blocks import read_blocks

_LONGEST_LINE = 2000
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_TROUBLE = re.compile(r"(?i)\b(?:errors?|fail(?:ed|ure)?|fatal|panic|killed|abort\w*|segmentation|not met)\b")
_PROGRESS = re.compile(r"[.FEsx]+$")  # all that a quiet pytest or unittest leaves if it exits midway
# What runners and the programs around them print after the summary of any failed run.
_USUAL_ENDING = re.compile(
    r"npm (?:error|ERR!)|ELIFECYCLE|ERR_PNPM_RECURSIVE|error Command failed|error: script "
    r"|g?make(?:\[\d+\])?: |error: [Rr]ecipe |Snapshots: |.*\|.*\|"
)
_WORKSPACE_FAILED = re.compile(r"npm (?:error|ERR!) Lifecycle script")
_REPORTS_LAST = ("Mocha",)  # it describes the failures after its summary
_OTHER_STEPS = (Category.BUILD, Category.LINT, Category.DEPENDENCY, Category.CONFIG)


def read_run(
    command: str,
    exit_code: int,
    output: Iterable[bytes],
    report: Report | None = None,
    doubt: str | None = None,
) -> CommandOutcome:
    """`output` is read several times, so it must not be an iterator."""
    diagnosis = diagnose(output, excerpts=0) if exit_code else Diagnosis(recovered=recovered_tests(output))
    passed = passed_tests(output, with_suites=True)
    if report:
        diagnosis = with_report(diagnosis, report)
        passed |= passes_of(report, diagnosis)
    summaries = read_summaries(_lines(output)) if exit_code else []
    return CommandOutcome(
        command=command,
        exit_code=exit_code,
        diagnosis=diagnosis,
        passed=passed,
        summaries=summaries,
        has_report=bool(report and report.failed),
        doubt=doubt or (_trouble_afterwards(output, summaries) if summaries else None),
    )


def _trouble_afterwards(output: Iterable[bytes], summaries: Sequence[RunnerSummary]) -> str | None:
    """A diagnosis prefers failed tests, so it can pass over another step of the command that failed too."""
    last = max(summaries, key=lambda summary: summary.last_line)
    if sum(bool(_WORKSPACE_FAILED.match(line.text)) for line in _lines(output)) > sum(
        s.failed for s in summaries
    ):
        return "more of npm's workspaces went wrong than tests did"

    def afterwards() -> Iterator[NumberedLine]:
        return (
            line
            for line in islice(_lines(output), last.last_line, None)
            if not _USUAL_ENDING.match(line.text)
        )

    later = diagnose((f"{line.text}\n".encode() for line in afterwards()), excerpts=0).failures
    if any(failure.rule and not failure.test and failure.category in _OTHER_STEPS for failure in later):
        return "something else went wrong after the tests"
    if last.runner not in _REPORTS_LAST and (
        line := next((x for x in afterwards() if _TROUBLE.search(x.text) or _PROGRESS.match(x.text)), None)
    ):
        return f"line {line.number} of the output shows a problem after the tests"
    return None


def _lines(output: Iterable[bytes]) -> Iterator[NumberedLine]:
    texts = (line for block in read_blocks(output) for line in block.removesuffix(b"\n").split(b"\n"))
    for number, text in enumerate(texts, 1):
        yield NumberedLine(number, _COLOUR.sub("", text[:_LONGEST_LINE].decode(errors="replace")).strip())
