"""Decides whether a first failure is to be announced because no later result of its job is on its way."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from whyred.category import Category
from whyred.incidents.family_state import FamilyChange
from whyred.incidents.opening import is_one_run
from whyred.incidents.renames import JobList
from whyred.incidents.timeline import key_of
from whyred.model.family import FamilyState, LoneFailure, Span
from whyred.model.run import ListedJob

# On a busy branch each run may be cancelled by the next, so that one is always on its way.
_LONGEST_WAIT = timedelta(hours=3)
_MANY_FLAKY_TESTS = 4  # in one workflow


class LaterRun(NamedTuple):
    """A later run of the failure's workflow on its branch, or a later attempt of its own run."""

    is_finished: bool
    is_partial: bool = False  # it was cancelled or is a re-run, so it need not have every job
    reported: tuple[str, ...] = ()  # its jobs that whyred knows to have passed or failed
    passed_over: tuple[str, ...] = ()  # its jobs that were skipped or cancelled

    def may_yet_report(self, job_name: str) -> bool:
        if _names(self.passed_over, job_name):
            return False
        # A finished run's webhook may have overtaken its job's.
        return not (self.is_finished and (self.is_partial or _names(self.reported, job_name)))


class LoneDecision(StrEnum):
    ANNOUNCE = "announce"
    ON_ITS_WAY = "a later result of the job is on its way"


def new_lone_failures(change: FamilyChange) -> Iterator[LoneFailure]:
    """Yield the failures that have just begun to wait for a later result."""
    waiting = {span.sample.job_id for span in _waiting_spans(change.before)}
    begun = defaultdict(list)
    for span in _waiting_spans(change.after):
        begun[span.sample.job_id].append(span)
    for result in change.results:
        if (spans := begun.get(result.job_id)) and result.job_id not in waiting:
            yield LoneFailure(
                result=key_of(result),
                keys=tuple(span.key for span in spans),
                job_name=result.name,
                workflow_id=result.workflow_id,
                point=spans[0].first,
                seconds=result.seconds,
                only_tests=all(cause.test for cause in result.causes),
            )


def waiting_time(minutes: int, *, flaky_tests: int) -> timedelta:
    """Where many tests are flaky, a failed test is probably one more, so wait longer for an answer."""
    return timedelta(minutes=minutes * (2 if flaky_tests >= _MANY_FLAKY_TESTS else 1))


def is_still_lone(failure: LoneFailure, state: FamilyState, announced: Container[str]) -> bool:
    """Whether nothing has confirmed or ended it. `announced` has the causes with an open incident."""
    own = (span for span in _waiting_spans(state) if span.sample.job_id == failure.result.job_id)
    return any(span.key not in announced for span in own)


def decide_lone_failure(
    failure: LoneFailure, later: Sequence[LaterRun], *, due_at: datetime, now: datetime
) -> LoneDecision:
    may_wait = now < due_at + _LONGEST_WAIT + timedelta(seconds=failure.seconds)
    if may_wait and any(run.may_yet_report(failure.job_name) for run in later):
        return LoneDecision.ON_ITS_WAY
    return LoneDecision.ANNOUNCE


def _waiting_spans(state: FamilyState) -> Iterator[Span]:
    # A job that lost its runner or its network has tested nothing, so that result is no answer.
    blips = {streak.last_bad for streak in state.streaks if streak.cause.category is Category.INFRA}
    for span in state.spans:
        has_no_answer = span.checked is None or (span.checked in blips and not span.lapsed)
        is_confirmed = not is_one_run(span) or span.unanswered or span.scheduled
        if span.is_open and has_no_answer and not is_confirmed and span.cause.category is not Category.INFRA:
            yield span


def _names(jobs: Iterable[str], job_name: str) -> bool:
    listed = JobList([ListedJob(name=name, ran=False) for name in jobs])
    return bool(listed.jobs) and not listed.lacks(job_name)
