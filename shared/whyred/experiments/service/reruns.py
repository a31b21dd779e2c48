"""Runs the failed jobs of an attempt again, once: when asked, to pass a flake, or to confirm a failure."""

from itertools import islice

from whyred.blame.workflows import parse_workflow
from whyred.config.schema import Config
from whyred.experiments.reruns import (
    Reason,
    Rerun,
    decide_confirmation,
    decide_rerun,
    has_lone_failure,
    infra_signatures,
    is_fully_read,
    is_outage,
    is_overtaken,
)
from whyred.experiments.service.records import open_incidents, pay_for_run, reruns
from whyred.messages.notices import RerunRequested
from whyred.model.result import Outcome
from whyred.model.run import Run, RunSummary
from whyred.ports.ci import Ci
from whyred.ports.forge import Forge
from whyred.ports.refusals import Refused
from whyred.store.partitions import Store, padded
from whyred.telemetry import logger

_RECENT = 50
_NEWER_RUNS_READ = 200
_UNSUCCESSFUL = (Outcome.FAILED, Outcome.CANCELLED)


def rerun(notice: RerunRequested, config: Config, store: Store, ci: Ci, forge: Forge) -> None:
    if not (config.github.reruns or config.experiments.workflows):
        return
    _record_outcome(store, notice)
    key = padded(notice.run_id, notice.attempt)
    earlier = reruns(store).get(key)
    if earlier and earlier.reason.allows:
        if not earlier.started:
            _start(store, ci, earlier, may_have_started=True)
        return
    summary = store.summaries().get(key)
    if notice.by and config.github.reruns:
        reason = (
            Reason.ALREADY_RERUN if _has_newer_attempt(ci, notice.run_id, notice.attempt) else Reason.ASKED
        )
    elif summary and not summary.tolerated and (decided := _decide(summary, config, store, ci, forge)):
        reason = decided
    else:
        return
    decision = Rerun(
        run_id=notice.run_id,
        attempt=notice.attempt,
        at=earlier.at if earlier else store.now(),
        reason=reason,
        by=notice.by,
        infra=infra_signatures(summary),
        outcome=earlier.outcome if earlier else None,
    )
    if decision != earlier:
        reruns(store).put(key, decision)
        logger.info("Run %s, attempt %s: %s", notice.run_id, notice.attempt, decision.reason)
    if decision.reason.allows:
        _start(store, ci, decision, may_have_started=False)


def _decide(summary: RunSummary, config: Config, store: Store, ci: Ci, forge: Forge) -> Reason | None:
    """Return None if no kind of automatic re-run is switched on for this attempt."""
    run, settings, name = summary.run, config.experiments, f"{summary.run.id}#{summary.attempt}"
    reason = _by_stored_facts(summary, config, store)
    if reason is None or not reason.allows:
        return reason
    if _has_newer_attempt(ci, run.id, summary.attempt):
        return Reason.ALREADY_RERUN
    jobs = ci.jobs(run.id, summary.attempt)
    if not is_fully_read(summary, [job.name for job in jobs if job.outcome in _UNSUCCESSFUL]):
        return Reason.NOT_READ
    if reason is Reason.EXCUSED:
        return (
            reason
            if store.spend("reruns", on=name, limit=config.limits.reruns_per_day)
            else Reason.BUDGET_SPENT
        )
    if _is_overtaken(run, ci, forge):
        return Reason.NEWER_RUN
    if settings.dry_run:
        return Reason.DRY_RUN
    return reason if pay_for_run(store, settings, name) else Reason.BUDGET_SPENT


def _by_stored_facts(summary: RunSummary, config: Config, store: Store) -> Reason | None:
    run, now, incidents = summary.run, store.now(), open_incidents(store)
    may_confirm = config.experiments.confirm and config.experiments.allows(run.workflow)
    is_to_confirm = may_confirm and has_lone_failure(summary, incidents)
    if not (is_to_confirm or config.github.reruns):
        return None
    attempt = store.attempts().get(padded(run.id, summary.attempt))
    if attempt is None:
        return Reason.NOT_READ
    outage = is_outage(summary, incidents, reruns(store).query(descending=True, limit=_RECENT), now)
    if is_to_confirm:
        return decide_confirmation(summary, finished_at=attempt.finished_at, now=now, outage=outage)
    is_newest = _is_newest(store, run)
    return decide_rerun(summary, finished_at=attempt.finished_at, now=now, is_newest=is_newest, outage=outage)


def _is_overtaken(run: Run, ci: Ci, forge: Forge) -> bool:
    others = list(islice(ci.runs(created_from=run.created_at), _NEWER_RUNS_READ))
    if len(others) == _NEWER_RUNS_READ:
        return True  # there are too many to be sure
    try:
        data = forge.file(run.path, run.sha) if run.path else None
    except Refused:
        data = None
    return is_overtaken(run, others, parse_workflow(data) if data else None)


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
