"""The gate's decision. Whatever is not shown to be a quarantined test's known error keeps the run failed."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from whyred.diagnosis.result import Diagnosis, Failure
from whyred.flakes.gate.summaries import RunnerSummary
from whyred.flakes.quarantine import outcomes
from whyred.flakes.quarantine.known_errors import matches
from whyred.flakes.quarantine.listing import ListedTest
from whyred.flakes.quarantine.names import NameIndex, covers

_HIGHEST_ORDINARY_CODE = 123  # above it are `timeout`'s, the shell's and those of signals
_STOPS_EARLY = re.compile(
    r"(?<![\w-])(?:--?fail-?fast|--bail|--maxfail|--stop-on-\w+)(?![\w-]|[= ](?:0|false)\b)"
)
_MOST_NAMED = 3


@dataclass(frozen=True)
class CommandOutcome:
    """What a test command did."""

    command: str  # with the options that it takes from the environment
    exit_code: int
    diagnosis: Diagnosis  # of its output and its reports
    passed: Collection[str] = ()  # tests, and suites that passed whole
    summaries: Sequence[RunnerSummary] = ()
    has_report: bool = False
    doubt: str | None = None  # why the output or a report cannot be trusted to show every failure


def why_not_excused(run: CommandOutcome, listed: Sequence[ListedTest]) -> str | None:
    """Return why a failed run stays failed, or None if it may pass."""
    if not 0 < run.exit_code <= _HIGHEST_ORDINARY_CODE:
        return f"the command was stopped or could not run (code {run.exit_code})"
    for summary in run.summaries:
        if summary.problem:
            return f"the run of {summary.runner} {summary.problem}"
    failures = run.diagnosis.failures
    if other := next((failure for failure in failures if not failure.test), None):
        return f"line {other.line_number} of the output shows a problem that is no test's"
    if unknown := [str(each.test) for each in failures if not is_excused(each, listed)]:
        more = f" and {len(unknown) - _MOST_NAMED} more" if len(unknown) > _MOST_NAMED else ""
        return f"no quarantine covers what went wrong in {', '.join(unknown[:_MOST_NAMED])}{more}"
    return run.doubt or _why_incomplete(run)


def is_excused(failure: Failure, listed: Sequence[ListedTest]) -> bool:
    return any(
        failure.signature in entry.signatures
        or (
            covers(entry.test, failure.test or "")
            and matches(entry, failure.message or "", signature=failure.signature)
        )
        for entry in listed
    )


def outcome_lines(run: CommandOutcome, listed: Sequence[ListedTest]) -> list[str]:
    """Return the lines from which whyred counts quarantined tests' passes and failures."""
    passed = NameIndex(run.passed)
    failures = (*run.diagnosis.failures, *run.diagnosis.recovered)
    lines = []
    for entry in listed:
        own = [
            f for f in failures if f.test and (covers(entry.test, f.test) or f.signature in entry.signatures)
        ]
        if own:
            lines += [
                f"{outcomes.EXCUSED if is_excused(f, listed) else outcomes.FAILED}{f.test}" for f in own
            ]
        elif names := passed.covered_by(entry.test):
            lines += [outcomes.PASSED + name for name in names]
        elif entry.suite and entry.suite in run.passed:
            lines.append(outcomes.PASSED + entry.test)
    return sorted(set(lines))


def _why_incomplete(run: CommandOutcome) -> str | None:
    failures, counted = run.diagnosis.failures, sum(summary.failed for summary in run.summaries)
    if not failures:
        return "the output names no test that went wrong"
    if option := _STOPS_EARLY.search(run.command):
        return f"with {option[0]}, the tests after this one may not have run"
    if not (run.summaries or run.has_report):
        return (
            "the output has no summary of a runner that whyred knows. Give --junit with the runner's report"
        )
    if run.diagnosis.truncated or (run.summaries and counted != len(failures)):
        return f"the runner counts {counted} tests that went wrong, and whyred could read {len(failures)}"
    return None
