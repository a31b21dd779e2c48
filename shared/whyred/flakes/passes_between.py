"""What a job's other runs say about one failure on a pull request."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from whyred.model.result import Cause, Outcome, Result


def last_pass_before(failed: Result, results: Iterable[Result]) -> datetime | None:
    """Return when the job last began a run in which it and its sibling shards passed."""
    starts = (
        result.finished_at - timedelta(seconds=result.seconds)
        for attempt in _earlier_attempts(failed, results)
        if all(each.outcome is Outcome.PASSED for each in attempt)
        for result in attempt
        if result.name == failed.name
    )
    return max(starts, default=None)


def failures_in_a_row(failed: Result, cause: Cause, results: Iterable[Result]) -> int:
    """Return how many runs in a row showed the cause, up to and including this one."""
    count = 1
    for attempt in _earlier_attempts(failed, results):
        if not any(result.failed_with(cause) for result in attempt):
            break
        count += 1
    return count


def _earlier_attempts(failed: Result, results: Iterable[Result]) -> list[list[Result]]:
    """Return the results of each attempt of another run that had one before this failure, newest first."""
    attempts = defaultdict(list)
    for result in sorted(results, key=lambda result: result.finished_at, reverse=True):
        if result.run_id != failed.run_id and not (result.bad_runner or result.fork):
            attempts[result.run_id, result.attempt].append(result)
    return [attempt for attempt in attempts.values() if attempt[-1].finished_at <= failed.finished_at]
