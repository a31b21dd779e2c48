"""Runs the failed jobs of an attempt again, once."""

from whyred.config.schema import Config
from whyred.experiments.reruns import Reason, Rerun, decide_rerun, infra_signatures, is_fully_read, is_outage
from whyred.messages.notices import RerunRequested
from whyred.model.result import Outcome
from whyred.model.run import Run, RunSummary
from whyred.ports.ci import Ci
from whyred.ports.refusals import Refused
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import Store, padded
from whyred.telemetry import logger

_RECENT = 50
_UNSUCCESSFUL = (Outcome.FAILED, Outcome.CANCELLED)


def reruns(store: Store) -> Collection[Rerun]:
    """By `padded(run id, attempt)`."""
    return store.open(registry.RERUNS, Rerun)


def rerun(notice: RerunRequested, config: Config, store: Store, ci: Ci) -> None:
    if not config.github.reruns:
        return
    _record_outcome(store, notice)
    key = padded(notice.run_id, notice.attempt)
    earlier = reruns(store).get(key)
    if earlier and earlier.reason.allows:
        if not earlier.started:
            _start(store, ci, earlier, may_have_started=True)
        return
    summary = store.summaries().get(key)
    if (summary is None or summary.tolerated) and notice.by is None:
        return  # it passed
    decision = Rerun(
        run_id=notice.run_id,
        attempt=notice.attempt,
        at=earlier.at if earlier else store.now(),
        reason=_decide(config, store, ci, notice, summary),
        by=notice.by,
        infra=infra_signatures(summary),
        outcome=earlier.outcome if earlier else None,
    )
    if decision != earlier:
        reruns(store).put(key, decision)
        logger.info("Run %s, attempt %s: %s", notice.run_id, notice.attempt, decision.reason)
    if decision.reason.allows:
        _start(store, ci, decision, may_have_started=False)


def _decide(
    config: Config, store: Store, ci: Ci, notice: RerunRequested, summary: RunSummary | None
) -> Reason:
    reason = Reason.ASKED if notice.by or summary is None else _by_the_rules(store, summary)
    if not reason.allows:
        return reason
    if _has_newer_attempt(ci, notice.run_id, notice.attempt):
        return Reason.ALREADY_RERUN
    if notice.by or summary is None:
        return reason
    jobs = ci.jobs(notice.run_id, notice.attempt)
    if not is_fully_read(summary, [job.name for job in jobs if job.outcome in _UNSUCCESSFUL]):
        return Reason.NOT_READ
    limit = config.limits.reruns_per_day
    is_paid = store.spend("reruns", on=f"{notice.run_id}#{notice.attempt}", limit=limit)
    return reason if is_paid else Reason.BUDGET_SPENT


def _by_the_rules(store: Store, summary: RunSummary) -> Reason:
    now = store.now()
    attempt = store.attempts().get(padded(summary.run.id, summary.attempt))
    if attempt is None:
        return Reason.NOT_READ
    incidents = [found for name in store.branches().items() for found in store.live_incidents(name).query()]
    return decide_rerun(
        summary,
        finished_at=attempt.finished_at,
        now=now,
        is_newest=_is_newest(store, summary.run),
        outage=is_outage(summary, incidents, reruns(store).query(descending=True, limit=_RECENT), now),
    )


def _is_newest(store: Store, run: Run) -> bool:
    if run.pull:
        state = store.pulls().get(padded(run.pull.number))
        return state is None or state.sha == run.sha
    branch = store.branches().get(run.branch) if run.watched and run.branch else None
    return branch is None or branch.head == run.sha


def _start(store: Store, ci: Ci, decision: Rerun, *, may_have_started: bool) -> None:
    done = decision.model_copy(update={"started": True})
    if not (may_have_started and _has_newer_attempt(ci, decision.run_id, decision.attempt)):
        try:
            ci.rerun_failed_jobs(decision.run_id)
        except Refused as error:
            # "This workflow is already running" means that the earlier call did get through.
            if not (may_have_started and "already running" in str(error)):
                logger.warning("Run %s was not run again: %s", decision.run_id, error)
                done = decision.model_copy(update={"reason": Reason.REFUSED})
    reruns(store).put(padded(decision.run_id, decision.attempt), done)


def _has_newer_attempt(ci: Ci, run_id: int, attempt: int) -> bool:
    return ci.run(run_id).run_attempt > attempt


def _record_outcome(store: Store, notice: RerunRequested) -> None:
    attempt = store.attempts().get(padded(notice.run_id, notice.attempt)) if notice.attempt > 1 else None
    if attempt:
        reruns(store).update(
            padded(notice.run_id, notice.attempt - 1),
            lambda earlier: earlier and earlier.model_copy(update={"outcome": attempt.conclusion}),
        )
