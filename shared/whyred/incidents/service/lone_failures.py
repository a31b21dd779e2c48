"""Waits with a first failure, and then asks whether a later result of its job is on its way."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import islice

from whyred.config.schema import Thresholds
from whyred.errors import TryLater
from whyred.flakes.service.records import flaky_tests_in
from whyred.incidents.attempts import has_every_job
from whyred.incidents.family_state import FamilyChange
from whyred.incidents.lone_failures import (
    LaterRun,
    LoneDecision,
    decide_lone_failure,
    is_still_lone,
    new_lone_failures,
    waiting_time,
)
from whyred.incidents.service.directory import FamilyDirectory
from whyred.messages.deliveries import RunPayload
from whyred.messages.lookups import LoneFailuresDue, ResultsNoted
from whyred.messages.outbox import Outbox
from whyred.model.family import FamilyState, LoneFailure, ResultNote
from whyred.model.repository import Branch
from whyred.model.result import Outcome
from whyred.ports.ci import Ci
from whyred.ports.refusals import Refused
from whyred.store.partitions import Store, padded
from whyred.telemetry import logger

_LONGEST_DELAY = 900  # seconds; SQS allows no more
_LOOK_AGAIN = timedelta(minutes=5)
_TIME_TO_READ_A_RUN = timedelta(minutes=2)  # a run's webhook may come before its failed jobs are diagnosed
_MOST_LISTED = 200  # runs of all workflows
_MOST_LATER_RUNS = 10
_TESTED = (Outcome.PASSED, Outcome.FAILED)


def start_waiting(
    changes: Sequence[FamilyChange], branch: Branch, store: Store, thresholds: Thresholds, outbox: Outbox
) -> None:
    by_attempt = defaultdict(list)
    for failure in (failure for change in changes for failure in new_lone_failures(change)):
        by_attempt[failure.workflow_id, failure.point.order].append(failure)
    for failures in by_attempt.values():
        flaky = flaky_tests_in(failures[0].workflow_id, store) if all(f.only_tests for f in failures) else 0
        wait = waiting_time(thresholds.lone_failure_minutes, flaky_tests=flaky)
        due_at = min(each.point.at for each in failures) + wait
        due_at = max(due_at, store.now() + _TIME_TO_READ_A_RUN)
        message = LoneFailuresDue(
            **outbox.envelope, branch=branch.name, failures=tuple(failures), due_at=due_at
        )
        _send_at(message, due_at, store, outbox)


def check_lone_failures(
    message: LoneFailuresDue, directory: FamilyDirectory, store: Store, ci: Ci, outbox: Outbox
) -> None:
    now = store.now()
    causes = store.cause_states(message.branch).get_many(
        key for each in message.failures for key in each.keys
    )
    announced = {key for key, cause in causes.items() if cause.is_open}
    states = {each: family_state_of(each, message.branch, directory, store) for each in message.failures}
    if not (lone := [each for each, state in states.items() if is_still_lone(each, state, announced)]):
        return
    if now < message.due_at:
        _send_at(message.model_copy(update={"failures": tuple(lone)}), message.due_at, store, outbox)
        return
    later = _later_runs(lone[0], message.branch, store, ci)
    decided = defaultdict(list)
    for each in lone:
        decided[decide_lone_failure(each, later, due_at=message.due_at, now=now)].append(each)
    if notes := tuple(
        ResultNote(result=each.result, unanswered=True) for each in decided[LoneDecision.ANNOUNCE]
    ):
        outbox.to_track(ResultsNoted(**outbox.envelope, branch=message.branch, notes=notes), message.scope)
    if waiting := tuple(decided[LoneDecision.ON_ITS_WAY]):
        _send_at(message.model_copy(update={"failures": waiting}), now + _LOOK_AGAIN, store, outbox)


def _send_at(message: LoneFailuresDue, moment: datetime, store: Store, outbox: Outbox) -> None:
    outbox.to_download(message, delay=min(math.ceil((moment - store.now()).total_seconds()), _LONGEST_DELAY))


def family_state_of(
    failure: LoneFailure, branch: str, directory: FamilyDirectory, store: Store
) -> FamilyState:
    owner = directory.owner(failure.result.family_key)
    return (owner and store.family_states(branch).get(owner.key)) or FamilyState()


def _later_runs(failure: LoneFailure, branch: str, store: Store, ci: Ci) -> list[LaterRun]:
    try:
        listed = list(islice(ci.runs(created_from=failure.point.run_created_at, branch=branch), _MOST_LISTED))
    except (Refused, TryLater) as error:
        logger.warning("cannot list runs", branch=branch, reason=str(error)[:200])
        # A later push usually starts a run. With none, only a person or a schedule would.
        known = store.branches().get(branch)
        return [LaterRun(is_finished=False)] if known and known.head_seq > failure.point.seq else []
    own = (failure.point.run_number, failure.point.attempt)
    later = (
        run
        for run in listed
        if run.workflow_id == failure.workflow_id
        and run.tests_a_branch
        and (run.run_number, run.run_attempt) > own
    )
    return [_described(run, store) for run in islice(later, _MOST_LATER_RUNS)]


def _described(run: RunPayload, store: Store) -> LaterRun:
    results = store.results(run.head_sha).query(padded(run.id, run.run_attempt))
    has_ended = run.is_finished and store.now() - run.updated_at >= _TIME_TO_READ_A_RUN
    attempt = store.attempts().get(padded(run.id, run.run_attempt)) if has_ended else None
    return LaterRun(
        is_finished=attempt is not None,
        is_partial=attempt is not None and (attempt.number > 1 or not has_every_job(attempt)),
        reported=tuple(each.name for each in results if each.outcome in _TESTED),
        passed_over=tuple(each.name for each in results if each.outcome not in _TESTED),
    )
