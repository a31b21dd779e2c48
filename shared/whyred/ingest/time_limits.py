"""Infers that a cancelled job ran into its time limit, where its annotations cannot be read.

Only an annotation says why a job was cancelled, and a fine-grained token may not read those.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from whyred.diagnosis.result import Annotation
from whyred.model.result import Outcome, Result
from whyred.model.runner import RunnerJob

_DEFAULT_MINUTES = 360
_STOPPING_SECONDS = 45  # from the limit to the job's end
_CANCELLED_WITHIN = timedelta(minutes=2)  # of the newer run or the failed sibling that cancelled it
_DECLARED = re.compile(rb"^[ \t]*timeout-minutes:[ \t]*[\"']?([0-9]{1,5})\b", re.MULTILINE)


def minutes_if_whole(seconds: int) -> int | None:
    """Return the limit that a job of this length could have run into. Limits are whole minutes."""
    minutes, rest = divmod(seconds + 1, 60)  # the two ends are rounded to seconds
    return minutes if minutes and rest <= _STOPPING_SECONDS else None


def declared_limits(workflow_file: bytes) -> set[int]:
    return {_DEFAULT_MINUTES, *map(int, _DECLARED.findall(workflow_file))}


def is_limit(minutes: int, result: Result, declared: set[int], earlier: Sequence[RunnerJob]) -> bool:
    """It is if the job never needs that long, and the workflow says so or has stopped it there before."""
    own = [job for job in earlier if job.job.job == result.job and job.job.job_id != result.job_id]
    if any(job.outcome is Outcome.PASSED and job.seconds > result.seconds for job in own):
        return False
    stops = {minutes_if_whole(job.seconds) for job in own if job.outcome is not Outcome.PASSED}
    return minutes in declared | stops


def was_cancelled_by(events: Iterable[datetime], finished_at: datetime) -> bool:
    """`events` are what else cancels a job: newer runs starting, and its siblings failing."""
    return any(timedelta() <= finished_at - event <= _CANCELLED_WITHIN for event in events)


def inferred_annotation(minutes: int) -> Annotation:
    said = f"The job has exceeded the maximum execution time of {minutes}m0s (inferred from its length)"
    return Annotation(level="failure", message=said)
