"""What one cell of the grid says about a job's results on a commit."""

from collections.abc import Collection, Sequence
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from whyred.incidents.families import shard_of
from whyred.model.base import Model
from whyred.model.family import Span
from whyred.model.incident import Incident
from whyred.model.result import Cause, Outcome
from whyred.oncall.questions.results import BriefResult, standing

_MOST_CAUSES = 6  # in one cell


class Shade(StrEnum):
    FAILED = "failed"
    ALLOWED = "allowed"  # failed, but its run passed: the job has `continue-on-error`
    RETRIED = "retried"  # failed, then passed when run again
    UNTESTED = "untested"  # green, but without passing the step that was failing
    PASSED = "passed"
    PARTIAL = "partial"  # some shards passed; the others have no result
    CANCELLED = "cancelled"
    SKIPPED = "skipped"


class CellCause(Model):
    cause: Cause
    run_id: int
    job_id: int  # of the first shard that failed with it
    incident_id: str | None = None

    @property
    def key(self) -> str | None:
        """What it shares with the same cause in other cells. Vague failures never match each other."""
        return self.incident_id or (None if self.cause.generic else self.cause.signature)


class Cell(Model):
    """Only a cell with a failure has more than `outcome`. The single fields repeat the first of `causes`."""

    outcome: Shade
    causes: tuple[CellCause, ...] = ()  # of all its shards; those of incidents first
    run_id: int = 0
    job_id: int = 0
    cause: Cause | None = None
    incident_id: str | None = None


class CellEvidence(NamedTuple):
    """What is known about a row besides its results."""

    tolerated_runs: Collection[tuple[int, int]]  # run id and attempt of runs that passed despite a failure
    spans: Sequence[Span]


def cell_of(
    results: list[BriefResult], seq: int, incidents: Sequence[Incident], evidence: CellEvidence
) -> Cell:
    """`results` are of every shard and attempt on the commit, oldest first."""
    current = standing(results) if len(results) > 1 else results
    failed = [result for result in results if result.outcome is Outcome.FAILED]
    if not failed:
        shade = _shade_without_failure(current)
        if shade is Shade.PASSED and any(_was_not_tested(span, seq) for span in evidence.spans):
            shade = Shade.UNTESTED
        return _plain_cell(shade)
    still_failing = [result for result in current if result.outcome is Outcome.FAILED]
    if not still_failing:
        shade = Shade.RETRIED
    elif all((result.run_id, result.attempt) in evidence.tolerated_runs for result in still_failing):
        shade = Shade.ALLOWED
    else:
        shade = Shade.FAILED
    causes = _distinct_causes(still_failing or failed, incidents)
    return Cell(outcome=shade, causes=causes, **dict(causes[0]))


def _distinct_causes(failed: Sequence[BriefResult], incidents: Sequence[Incident]) -> tuple[CellCause, ...]:
    distinct: dict[str | None, CellCause] = {}
    for result in failed:
        for cause in result.causes or (Cause(),):
            incident_id = next((each.id for each in incidents if _explains(each, result, cause)), None)
            # A checker's later findings would crowd out the causes of the other shards.
            if (incident_id or not cause.further) and (key := incident_id or cause.signature) not in distinct:
                distinct[key] = CellCause(
                    cause=cause, run_id=result.run_id, job_id=result.job_id, incident_id=incident_id
                )
    return tuple(sorted(distinct.values(), key=lambda each: each.incident_id is None)[:_MOST_CAUSES])


def _explains(incident: Incident, result: BriefResult, cause: Cause) -> bool:
    if result.job not in incident.jobs:
        return False
    return cause.signature in incident.keys or cause.signature == incident.cause.signature


def _was_not_tested(span: Span, seq: int) -> bool:
    """A pass between a cause's last failure and the result that cleared it did not test the cause."""
    if span.cleared:
        return span.last.seq < seq < span.cleared.seq
    return span.untested is not None and span.last.seq < seq


@cache
def _plain_cell(shade: Shade) -> Cell:
    """Shared, since nearly all of a grid's thousands of cells are alike."""
    return Cell(outcome=shade)


def _shade_without_failure(shards: list[BriefResult]) -> Shade:
    passed = [shard for shard in shards if shard.outcome is Outcome.PASSED]
    if not passed:
        return Shade.CANCELLED if any(each.outcome is Outcome.CANCELLED for each in shards) else Shade.SKIPPED
    shard = shard_of(passed[0].name)
    expected = shard.total if shard.total and not shard.doubtful else 0
    cancelled = len(passed) < len(shards) and any(each.outcome is Outcome.CANCELLED for each in shards)
    return Shade.PARTIAL if cancelled or len(shards) < expected else Shade.PASSED
