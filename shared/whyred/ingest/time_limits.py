"""Infers that a cancelled job ran into a time limit, where its annotations cannot be read.

Only an annotation says why a job was cancelled, and a fine-grained token may not read those.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from whyred.blame.workflows import WorkflowFile
from whyred.diagnosis.result import Annotation
from whyred.incidents.families import split_leg
from whyred.messages.deliveries import JobPayload
from whyred.model.result import Outcome, Result
from whyred.model.runner import RunnerJob

_DEFAULT_MINUTES = 360
_STOPPING_SECONDS = 45  # from the limit to the job's end
# GitHub gives up on a runner that does not take its job, and on a job that no runner is offered.
_NOT_ACQUIRED_MINUTES = 15
_QUEUE_MINUTES = range(24 * 60, 24 * 60 + 15)  # it does not stop these on the minute
_CANCELLED_WITHIN = timedelta(minutes=2)  # of the newer run or the failed sibling that cancelled it
_DECLARED = re.compile(rb"^[ \t]*timeout-minutes:[ \t]*[\"']?([0-9]{1,5})\b", re.MULTILINE)


def minutes_if_whole(seconds: int) -> int | None:
    """Return the limit that a job of this length could have run into. Limits are whole minutes."""
    minutes, rest = divmod(seconds + 1, 60)  # the two ends are rounded to seconds
    return minutes if minutes and rest <= _STOPPING_SECONDS else None


def declared_limits(workflow_files: Iterable[bytes]) -> set[int]:
    return {_DEFAULT_MINUTES, *(int(found) for file in workflow_files for found in _DECLARED.findall(file))}


def is_limit(minutes: int, result: Result, declared: set[int], earlier: Sequence[RunnerJob]) -> bool:
    """It is if the job never needs that long, and the workflow says so or has stopped it there before."""
    own = [job for job in earlier if job.job.job == result.job and job.job.job_id != result.job_id]
    if any(job.outcome is Outcome.PASSED and job.seconds > result.seconds for job in own):
        return False
    stops = {minutes_if_whole(job.seconds) for job in own if job.outcome is not Outcome.PASSED}
    return minutes in declared | stops


def may_have_cancelled(event_at: datetime | None, finished_at: datetime) -> bool:
    """Whether a job ended just after something that cancels jobs, such as the start of a newer run."""
    return event_at is not None and timedelta() <= finished_at - event_at <= _CANCELLED_WITHIN


def may_have_concurrency_group(job: str, workflows: Collection[WorkflowFile | None]) -> bool:
    """It may if a file has one, or the job's own file was not read."""
    own = [each for file in workflows if file for each in file.definitions_of(job)]
    return all(each.is_call for each in own) or any(
        file is None or file.has_concurrency for file in workflows
    )


def may_fail_fast_together(job: str, other: str, workflows: Sequence[WorkflowFile]) -> bool:
    """Whether the two may be legs of one matrix, so that one's failure cancels the other."""
    own = [file.definitions_of(job) for file in workflows]
    if all(each.is_call for definitions in own for each in definitions):  # its own file was not read
        return not _words(job).isdisjoint(_words(other))
    shared = (
        definitions & file.definitions_of(other) for definitions, file in zip(own, workflows, strict=True)
    )
    return any(each.fails_fast for definitions in shared for each in definitions)


def timeout_annotation(minutes: int) -> Annotation:
    return _inferred(f"The job has exceeded the maximum execution time of {minutes}m0s")


def no_runner_annotation(job: JobPayload) -> Annotation | None:
    """Return GitHub's words for a job that never started, if it waited just as long as GitHub lets one."""
    for start in filter(None, (job.created_at, job.started_at)):
        seconds = int(((job.completed_at or start) - start).total_seconds())
        if minutes_if_whole(seconds) == _NOT_ACQUIRED_MINUTES:
            return _inferred("The job was not acquired by Runner")
        if (seconds + 1) // 60 in _QUEUE_MINUTES:
            return _inferred("The job has exceeded the maximum execution time while awaiting a runner")
    return None


def _inferred(message: str) -> Annotation:
    return Annotation(level="failure", message=f"{message} (inferred from its length)")


def _words(job: str) -> set[str]:
    """Leave out a leg's values: `test (linux)` and `lint (linux)` are two matrices."""
    return set(re.findall(r"\w+", split_leg(job)[0].lower()))
