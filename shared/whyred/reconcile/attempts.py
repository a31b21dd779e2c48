"""Compares one run with what is stored of it, and delivers the difference."""

from collections import Counter
from datetime import timedelta

from whyred.alerts.service.backfill import hold_announcements
from whyred.incidents.service.standalone import review_later
from whyred.ingest.patience import insist
from whyred.messages.deliveries import JobCompleted, JobPayload, RunPayload, RunUpdated
from whyred.model.base import Model
from whyred.model.run import Attempt, Scope
from whyred.ports.refusals import Gone, NotFound, Refused
from whyred.reconcile.cursor import EVERY_OTHER_TICK, GRACE, Unfinished
from whyred.reconcile.turn import Turn
from whyred.runners.service.jobs import note_waiting_jobs, waiting_jobs
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import padded
from whyred.telemetry import logger

RERUN_WINDOW = timedelta(days=30)  # GitHub re-runs nothing older
HOLD_AFTER_SENDING = timedelta(minutes=8)  # reaches past the next tick, which may renew it
HOLD_AFTER_LAST = timedelta(minutes=3)  # for the queues to work off one tick's messages
LONGEST_HOLD = timedelta(minutes=45)  # from `Cursor.began_at`; by then the newest runs are in
CALLS_PER_FAILED_JOB = 2  # `download` fetches its log and its annotations
MOST_UNFINISHED = 2000  # keeps the cursor small; the sweeps find the others when they end
_LISTING_PATIENCE = timedelta(minutes=30)
_AFTER_THIS_TICK = timedelta(seconds=30)
_HOUR = timedelta(hours=1)


class Verified(Model):
    attempts: int


def verified_runs(turn: Turn) -> Collection[Verified]:
    """By `padded(run id)`."""
    return turn.store.open(registry.VERIFIED_RUNS, Verified)


def is_history(turn: Turn, run: RunPayload) -> bool:
    return run.is_finished and run.updated_at < turn.cursor.began_at


def verify_run(turn: Turn, run: RunPayload, verified: int) -> None:
    """`verified` is how many of its attempts were compared before."""
    latest = run.run_attempt
    history = is_history(turn, run)
    try:
        for number in range(verified + 1, latest):
            turn.budget.check()
            _verify_attempt(turn, turn.ci.run(run.id, number), history)
            verified_runs(turn).put(padded(run.id), Verified(attempts=number))
        if not run.is_finished or run.updated_at > turn.now - GRACE:
            _follow(turn, run)
            return
        turn.budget.check()
        _verify_attempt(turn, run, history)
    except (NotFound, Gone):
        pass  # deleted since it was listed
    verified_runs(turn).put(padded(run.id), Verified(attempts=latest))
    stop_following(turn, run.id)


def stop_following(turn: Turn, run_id: int) -> None:
    if (state := turn.cursor.unfinished.pop(run_id, None)) and state.has_waiting_jobs:
        waiting_jobs(turn.store).delete(padded(run_id))


def _verify_attempt(turn: Turn, run: RunPayload, history: bool) -> None:
    stored = turn.store.attempts().get(padded(run.id, run.run_attempt))
    is_whole = run.was_skipped or (stored and _has_every_result(turn, stored))
    jobs = [] if is_whole else _missing_jobs(turn, run, _listing(turn, run))
    if history and (jobs or not stored) and not turn.is_holding:
        _hold(turn, HOLD_AFTER_SENDING)
    _deliver_jobs(turn, jobs, history)
    if not stored:
        turn.budget.charge(1)
        turn.deliver(RunUpdated(**turn.outbox.envelope, run=run), history=history)


def _has_every_result(turn: Turn, attempt: Attempt) -> bool:
    """`download` lists the jobs of a watched run that failed, so GitHub need not be asked again."""
    if not attempt.jobs:
        return False
    results = turn.store.results(attempt.run.sha).query(padded(attempt.run.id, attempt.number))
    return Counter(job.name for job in attempt.jobs) <= Counter(result.name for result in results)


def _follow(turn: Turn, run: RunPayload) -> None:
    """A long run's early jobs must not wait for its end."""
    unfinished = turn.cursor.unfinished
    started = run.run_started_at or run.created_at
    state = unfinished.get(run.id) or Unfinished(look_at=started + EVERY_OTHER_TICK)
    if run.id not in unfinished and len(unfinished) >= MOST_UNFINISHED:
        return
    unfinished[run.id] = state
    if state.look_at > turn.now:
        return
    turn.budget.check()
    listed = _listing(turn, run)
    _note_waits(turn, run, listed, state)
    since, until = state.jobs_checked_to, turn.now - GRACE
    jobs = [
        message
        for message in _missing_jobs(turn, run, listed)
        if (end := message.job.completed_at) and end <= until and (since is None or end > since)
    ]
    _deliver_jobs(turn, jobs, history=False)
    state.jobs_checked_to = until
    # A run can wait weeks for an approval or a runner.
    is_stuck = turn.now - run.updated_at > 6 * _HOUR and not run.is_running
    state.look_at = turn.now + (_HOUR if is_stuck else EVERY_OTHER_TICK)


def _listing(turn: Turn, run: RunPayload) -> list[JobPayload]:
    """A listing that fails for good is given up, or no run behind this one would ever be verified."""
    try:
        return insist(
            lambda: turn.ci.jobs(run.id, run.run_attempt),
            probe=lambda: turn.ci.run(run.id),
            until=(run.run_started_at or run.created_at) + _LISTING_PATIENCE,
            now=turn.now,
        )
    except (NotFound, Gone):
        raise
    except Refused as refusal:
        logger.warning("no job listing", run_id=run.id, reason=str(refusal))
        return []


def _note_waits(turn: Turn, run: RunPayload, listed: list[JobPayload], state: Unfinished) -> None:
    """The listing shows waiting jobs for nothing. Their own webhooks would triple the cost of a job."""
    if note_waiting_jobs(run, listed, _workflow_name(turn, run), turn.store):
        state.has_waiting_jobs = True
        review_later(Scope.runners(), _AFTER_THIS_TICK, turn.store, turn.outbox)
    elif state.has_waiting_jobs:
        state.has_waiting_jobs = False
        waiting_jobs(turn.store).delete(padded(run.id))


def _workflow_name(turn: Turn, run: RunPayload) -> str:
    known = turn.store.runs().get(padded(run.id))
    return known.workflow if known else run.name or ""


def _missing_jobs(turn: Turn, run: RunPayload, listed: list[JobPayload]) -> list[JobCompleted]:
    attempt = run.run_attempt
    stored = turn.store.results(run.head_sha).items(padded(run.id, attempt))
    absent = [
        JobCompleted(**turn.outbox.envelope, job=job)
        for job in listed
        if job.is_finished and padded(run.id, attempt, job.id) not in stored
    ]
    if not absent:
        return []
    workflow = _workflow_name(turn, run)
    return [
        message
        for message in absent
        if not (message.job.is_copy or message.job.is_attached_check)
        and not turn.settings.ignores(workflow, message.job.name)
    ]


def _deliver_jobs(turn: Turn, jobs: list[JobCompleted], history: bool) -> None:
    for message in jobs:
        turn.deliver(message, history=history)
        if message.job.conclusion not in ("success", "skipped"):
            turn.budget.charge(CALLS_PER_FAILED_JOB)


def shorten_hold(turn: Turn) -> None:
    """When nothing is left to read, a new installation's first alert need not wait for the next tick."""
    if turn.is_holding:
        _hold(turn, HOLD_AFTER_LAST)


def _hold(turn: Turn, span: timedelta) -> None:
    until = min(turn.now + span, turn.cursor.began_at + LONGEST_HOLD)
    if until > turn.now:
        hold_announcements(turn.store, until)
        turn.is_holding = True
