"""What a branch's finished runs say: how often it is green, what warns, and what stopped running."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from pydantic import Field

from whyred.model.base import Model
from whyred.model.run import Run, RunSummary
from whyred.oncall.questions.jobs import families_of
from whyred.oncall.questions.reader import Reader, newest_first
from whyred.oncall.questions.runs import recent_summaries
from whyred.store import registry

MOST_WORKFLOWS = 100
MOST_RUNS_OF_A_WORKFLOW = 1500
MOST_FAILED_RUNS = 1500
# Enough runs from before a period to know a schedule's rhythm, and to pass runs that are out of order.
_RUNS_BEFORE = 60
_RED = ("failure", "timed_out", "startup_failure")
_NOT_RUN = ("skipped", "neutral")
_SCHEDULE_SLACK = timedelta(hours=1)  # GitHub starts scheduled runs late when it is busy
_REPORT_SILENCE_FOR = timedelta(days=14)  # after which the workflow was surely stopped on purpose


class FinishedRun(Model):
    run: Run
    conclusion: str
    finished_at: datetime
    green_warnings: dict[str, int] = Field(default_factory=dict)


class Runs(NamedTuple):
    finished: list[FinishedRun]  # with some from before the period
    complete: bool  # False: there were too many to read back to its start


class CommitVerdict(NamedTuple):
    at: datetime
    green: bool


class RecurringWarning(Model):
    message: str
    runs: int
    count: int


class SilentWorkflow(Model):
    workflow: str
    branch: str
    last_run_at: datetime
    usual_gap_seconds: int


def finished_runs(reader: Reader, branch: str, since: datetime) -> Runs:
    workflows = sorted({family.workflow_id for family in families_of(reader, branch)}, reverse=True)
    history = reader.branches.get(branch)
    finished, complete = [], len(workflows) <= MOST_WORKFLOWS
    for workflow_id in workflows[:MOST_WORKFLOWS]:
        stored = reader.store.open(registry.WORKFLOW_ATTEMPTS, FinishedRun, branch, workflow_id)
        older = read = 0
        for key, each in newest_first(stored, most=MOST_RUNS_OF_A_WORKFLOW):
            read, older = read + 1, older + (each.run.created_at < since)
            if older > _RUNS_BEFORE:
                break
            if history is None or history.holds(int(key.partition("#")[0])):
                finished.append(each)
        complete = complete and (read < MOST_RUNS_OF_A_WORKFLOW or older > 0)
    return Runs(finished, complete)


def failed_runs(reader: Reader, since: datetime) -> tuple[list[RunSummary], bool]:
    """Return each failed attempt of the runs that began in the period, and whether that is all of them."""
    found: list[RunSummary] = []
    for summary in recent_summaries(reader, MOST_FAILED_RUNS):
        # Run ids rise with time.
        if summary.run.created_at < since:
            return found, True
        found.append(summary)
    return found, len(found) < MOST_FAILED_RUNS


def commit_verdicts(runs: Iterable[FinishedRun], since: datetime) -> list[CommitVerdict]:
    """Call a commit red if a workflow's last run on it failed, and green if all passed. Skip the rest."""
    commits: dict[str, dict[int, FinishedRun]] = {}
    for each in sorted(runs, key=lambda each: each.run.number):
        if each.run.created_at >= since and each.conclusion not in _NOT_RUN:
            commits.setdefault(each.run.sha, {})[each.run.workflow_id] = each
    verdicts = []
    for workflows in commits.values():
        conclusions = {each.conclusion for each in workflows.values()}
        if conclusions == {"success"} or conclusions.intersection(_RED):
            at = min(each.run.created_at for each in workflows.values())
            verdicts.append(CommitVerdict(at, green=conclusions == {"success"}))
    return verdicts


def recurring_warnings(
    runs: Iterable[FinishedRun], failed: Iterable[RunSummary], since: datetime
) -> list[RecurringWarning]:
    """Return the warnings that two or more runs gave, most widespread first."""
    by_run = {each.run.id: Counter(each.green_warnings) for each in runs if each.run.created_at >= since}
    for summary in failed:
        if summary.run.watched:
            seen = Counter({warning.message: warning.count for warning in summary.warnings})
            by_run[summary.run.id] = by_run.get(summary.run.id, Counter()) | seen
    spread = Counter(message for warnings in by_run.values() for message in warnings)
    recurring = [
        RecurringWarning(message=message, runs=count, count=sum(each[message] for each in by_run.values()))
        for message, count in spread.items()
        if count > 1
    ]
    return sorted(recurring, key=lambda warning: (-warning.runs, -warning.count, warning.message))


def silent_workflows(runs: Sequence[FinishedRun], now: datetime) -> list[SilentWorkflow]:
    """Find the scheduled workflows that have not run for twice their longest gap so far."""
    scheduled: dict[tuple[int, str], list[Run]] = {}
    for each in sorted(runs, key=lambda each: each.run.created_at):
        if each.run.event == "schedule":
            scheduled.setdefault((each.run.workflow_id, each.run.branch or ""), []).append(each.run)
    silent = []
    for (_, branch), started in scheduled.items():
        gaps = sorted(after.created_at - before.created_at for before, after in pairwise(started))
        if len(gaps) < 2:
            continue
        overdue = now - started[-1].created_at - 2 * gaps[-1] - _SCHEDULE_SLACK
        if timedelta(0) < overdue <= _REPORT_SILENCE_FOR:
            silent.append(
                SilentWorkflow(
                    workflow=started[-1].workflow,
                    branch=branch,
                    last_run_at=started[-1].created_at,
                    usual_gap_seconds=int(gaps[(len(gaps) - 1) // 2].total_seconds()),
                )
            )
    return sorted(silent, key=lambda each: each.last_run_at)
