"""Decides from a merge queue's runs whether it is blocked, and what became of each entry."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from whyred.category import Category
from whyred.model.base import Model
from whyred.model.incident import Incident
from whyred.model.merge_queue import QueueFailure, QueueRun
from whyred.model.result import Cause, Outcome, Result
from whyred.model.run import Attempt, Run, Verdict
from whyred.verdicts.judging import INHERITED
from whyred.wording import plural

_MOST_CAUSES, _MOST_JOBS = 20, 100  # kept for one run


def with_result(known: QueueRun, result: Result) -> QueueRun:
    """Add a failed job's causes. The same facts give the same run in any order."""
    known = _at_attempt(known, result.attempt)
    if result.attempt < known.attempt or result.outcome is not Outcome.FAILED:
        return known
    failures = {failure.cause.signature: failure for failure in known.failures}
    for cause in filter(_can_block, result.causes):
        first = QueueFailure(cause=cause, jobs=(), step=result.failed_step, at=result.finished_at)
        earlier = failures.get(cause.signature, first)
        jobs = {*earlier.jobs} - {result.ref} if result.bad_runner else {*earlier.jobs, result.ref}
        ordered = sorted(jobs, key=lambda job: job.job_id)[:_MOST_JOBS]
        failures[cause.signature] = min(earlier, first, key=lambda each: each.at).model_copy(
            update={"jobs": tuple(ordered)}
        )
    kept = sorted(
        (each for each in failures.values() if each.jobs), key=lambda each: each.cause.signature or ""
    )
    failed_at = min(known.failed_at or result.finished_at, result.finished_at)
    return known.model_copy(update={"failures": tuple(kept[:_MOST_CAUSES]), "failed_at": failed_at})


def with_attempt(known: QueueRun, attempt: Attempt) -> QueueRun:
    known = _at_attempt(known, attempt.number)
    if attempt.number < known.attempt:
        return known
    return known.model_copy(update={"finished_at": attempt.finished_at, "passed": attempt.has_passed})


def _at_attempt(known: QueueRun, number: int) -> QueueRun:
    return QueueRun(run=known.run, attempt=number, merged=known.merged) if number > known.attempt else known


def _can_block(cause: Cause) -> bool:
    """A vague line cannot show that two entries failed for one reason, unless it is the service's own."""
    is_telling = not cause.generic or cause.category in (Category.INFRA, Category.TIMEOUT)
    return cause.signature is not None and is_telling and not cause.consequence


class Blockage(NamedTuple):
    causes: tuple[str, ...]  # signatures, the one that failed most entries first
    failed: list[QueueRun]  # oldest first
    passed: QueueRun | None  # the run that ended it


def find_blockages(runs: Sequence[QueueRun], needed: int) -> list[Blockage]:
    """Return each period in which one cause failed `needed` unrelated entries in a row, oldest first.

    Causes that block the queue at the same time are one blockage.
    """
    ordered = sorted(runs, key=lambda each: each.run.id)
    signatures = sorted({failure.cause.signature or "" for each in ordered for failure in each.failures})
    rows = [row for signature in signatures for row in _rows(signature, ordered, needed)]
    blockages: list[Blockage] = []
    for row in sorted(rows, key=lambda row: (row.failed[0].run.id, -len(row.failed))):
        last = blockages[-1] if blockages else None
        if last and (last.passed is None or row.failed[0].run.id < last.passed.run.id):
            blockages[-1] = _joined(last, row)
        else:
            blockages.append(row)
    return blockages


def _rows(signature: str, runs: Sequence[QueueRun], needed: int) -> Iterator[Blockage]:
    """Only a pass of a workflow that the cause failed ends its row: an entry has a run for each workflow."""
    row: list[QueueRun] = []
    for each in [*runs, None]:
        if each and not each.passed and each.failure(signature):
            row.append(each)
        elif each is None or (each.passed and any(each.run.workflow_id == f.run.workflow_id for f in row)):
            if len({failed.pull for failed in row if _fails_by_itself(failed, signature, runs)}) >= needed:
                yield Blockage((signature,), row, each)
            row = []


def _fails_by_itself(failed: QueueRun, signature: str, runs: Sequence[QueueRun]) -> bool:
    """An entry holds the changes of those ahead of it, so it may only have inherited their failure."""
    workflow = failed.run.workflow_id
    ahead = [each for each in runs if each.run.sha == failed.base_sha and each.run.workflow_id == workflow]
    return all(each.passed for each in ahead)


def _joined(one: Blockage, other: Blockage) -> Blockage:
    failed = {each.run.id: each for each in (*one.failed, *other.failed)}
    passed = one.passed and other.passed and max(one.passed, other.passed, key=lambda each: each.run.id)
    causes = tuple(dict.fromkeys((*one.causes, *other.causes)))
    return Blockage(causes, [failed[run_id] for run_id in sorted(failed)], passed)


class QueueEntry(Model):
    pull: int
    sha: str
    queued_at: datetime
    ended_at: datetime | None = None  # when its last run finished, or its first job failed
    outcome: Literal["merged", "ejected", "waiting"]


def entries_of(runs: Sequence[QueueRun]) -> list[QueueEntry]:
    """Return the entries, oldest first. One that was rebuilt because another left the queue counts once."""
    by_commit = defaultdict(list)
    for each in sorted(runs, key=lambda each: each.run.id):
        by_commit[each.run.sha].append(each)
    failed_at = {sha: at for sha, own in by_commit.items() if (at := _failed_at(own))}
    entries: list[QueueEntry] = []
    waiting: dict[int, QueueEntry] = {}
    for sha, own in by_commit.items():
        first = own[0]
        earlier = waiting.pop(first.pull, None)
        queued_at = earlier.queued_at if earlier else first.run.created_at
        entry = QueueEntry(pull=first.pull, sha=sha, queued_at=queued_at, outcome="waiting")
        if any(each.merged for each in own):
            ended_at = max(each.finished_at or queued_at for each in own)
            entries.append(entry.model_copy(update={"outcome": "merged", "ended_at": ended_at}))
        elif sha in failed_at and first.base_sha not in failed_at:
            entries.append(entry.model_copy(update={"outcome": "ejected", "ended_at": failed_at[sha]}))
        else:
            waiting[first.pull] = entry
    return sorted([*entries, *waiting.values()], key=lambda entry: entry.queued_at)


def _failed_at(runs: Sequence[QueueRun]) -> datetime | None:
    return min((each.failed_at for each in runs if each.failed_at and not each.passed), default=None)


@dataclass(frozen=True)
class QueueContext:
    """What the merge queue adds to the verdicts on one pull request's run."""

    run: Run
    blockages: Sequence[Incident] = ()
    ahead: Sequence[int] = ()  # the pull requests ahead of it in the queue that pass, nearest first
    passed_alone: bool = False  # the same workflow passed on the pull request's own commit
    builds_on: int | None = None  # the pull request directly ahead of it, however that fared

    def verdict(self, cause: Cause, verdict: Verdict, evidence: str) -> tuple[Verdict, str, str | None]:
        """Return the verdict and its evidence as the queue amends them, and the incident that explains it."""
        for incident in self.blockages:
            began, ended = incident.first_bad.run_created_at, incident.last_seen.run_created_at
            is_during = began <= self.run.created_at and (not incident.ending or self.run.created_at <= ended)
            if cause.signature in incident.keys and is_during:
                entries = plural(incident.failures, "entry", "entries")
                why = f"it is not this change: {entries} in a row failed the same way in the merge queue"
                return Verdict.INFRA if verdict is Verdict.INFRA else Verdict.BROKEN_ON_BASE, why, incident.id
        if evidence == INHERITED and self.builds_on:
            return verdict, f"#{self.builds_on}, ahead of it in the merge queue, fails the same way", None
        if verdict is Verdict.NEW and self.ahead:
            ahead = ", ".join(f"#{number}" for number in self.ahead)
            why = f"it passed alone and fails on top of {ahead}, ahead in the queue: the changes may conflict"
            return (
                verdict,
                why if self.passed_alone else f"{ahead}, ahead in the queue, passed without it",
                None,
            )
        return verdict, evidence, None
