"""A finished job becomes a result, or evidence for `classify`."""

from datetime import datetime, timedelta

from whyred.adapters.github.payloads import FAILED
from whyred.category import Category
from whyred.diagnosis.interruptions import interruption_category
from whyred.diagnosis.result import Annotation, FailedStep
from whyred.errors import TryLater
from whyred.flakes.service.green_jobs import sample_green_job
from whyred.ingest.annotations import count_warnings, fetch_annotations
from whyred.ingest.runs import run_context
from whyred.logs.service.compressed import log_key
from whyred.logs.service.job_logs import store_log
from whyred.messages.deliveries import JobPayload, StepPayload
from whyred.messages.sending import send_to_track
from whyred.messages.work import EvidenceStored, ResultFound
from whyred.model.diagnosis import Evidence
from whyred.model.result import Cause, Outcome, Result, Step
from whyred.model.run import Run
from whyred.pipeline.workspace import Workspace
from whyred.ports.refusals import NotFound, Refused
from whyred.ports.storage import QueueName
from whyred.telemetry import logger

LOG_PATIENCE = timedelta(minutes=10)
_LOG_RETRY_SECONDS = 60
_OUTCOMES = {
    "success": Outcome.PASSED,
    **dict.fromkeys(FAILED, Outcome.FAILED),
    "cancelled": Outcome.CANCELLED,
}


def handle_job(job: JobPayload, workspace: Workspace) -> None:
    if job.is_copy or job.is_attached_check:
        return
    run = run_context(job.run_id, workspace)
    if workspace.settings.ignores(run.workflow, job.name):
        return
    result = _result_of(job, run)
    if result.outcome is Outcome.PASSED:
        result = sample_green_job(workspace, run, result)
    elif result.outcome is not Outcome.SKIPPED:
        annotations = fetch_annotations(job.id, workspace)
        result = result.model_copy(update={"warnings": count_warnings(annotations)})
        # A job that timed out or never got a runner concludes `cancelled` too.
        interruption = interruption_category(annotations)
        if result.outcome is Outcome.FAILED or interruption in (Category.TIMEOUT, Category.INFRA):
            _send_evidence(job, run, result, annotations, workspace)
            return
    send_to_track(
        workspace.services.queue, ResultFound(**workspace.envelope, run=run, result=result), run.scope
    )


def _result_of(job: JobPayload, run: Run) -> Result:
    return Result(
        job_id=job.id,
        run_id=run.id,
        run_number=run.number,
        attempt=job.run_attempt,
        workflow_id=run.workflow_id,
        workflow=run.workflow,
        name=job.name,
        sha=run.sha,
        event=run.event,
        branch=run.branch if run.watched else None,
        outcome=_outcome(job.conclusion),
        run_created_at=run.created_at,
        finished_at=job.completed_at or job.started_at or run.created_at,
        seconds=_seconds(job.started_at, job.completed_at),
        labels=job.labels[:5],
        steps=tuple(
            Step(step.name, _outcome(step.conclusion), _seconds(step.started_at, step.completed_at))
            for step in job.steps
        ),
    )


def _send_evidence(
    job: JobPayload, run: Run, result: Result, annotations: tuple[Annotation, ...], workspace: Workspace
) -> None:
    step = _stopping_step(job)
    fallback = Cause(category=Category.TIMEOUT if job.conclusion == "timed_out" else Category.UNKNOWN)
    failed = {"outcome": Outcome.FAILED, "failed_step": step and step.name, "causes": (fallback,)}
    was_cut = _try_to_store_log(job, result.finished_at, workspace)
    evidence = Evidence(
        run=run,
        result=result.model_copy(update=failed),
        step=step and FailedStep(step.name, _iso(step.started_at), _iso(step.completed_at)),
        annotations=annotations,
        log_key=None if was_cut is None else log_key(workspace.repository.name, job.id),
        log_cut=bool(was_cut),
    )
    message = EvidenceStored(**workspace.envelope, evidence=evidence)
    workspace.services.queue.send(QueueName.CLASSIFY, message.body())


def _try_to_store_log(job: JobPayload, finished_at: datetime, workspace: Workspace) -> bool | None:
    """Whether the log was cut, or None if there is no log to be had."""
    try:
        return store_log(workspace, job.id)
    except Refused as refusal:
        # A job that never started has no steps, and will never have a log.
        if isinstance(refusal, NotFound) and job.steps and workspace.now() - finished_at < LOG_PATIENCE:
            raise TryLater("the log is not there yet", seconds=_LOG_RETRY_SECONDS) from refusal
        logger.warning("no log; using annotations", job_id=job.id, status=refusal.status)
        return None


def _stopping_step(job: JobPayload) -> StepPayload | None:
    """The first: later ones are uploads and clean-up. A lost runner leaves its step with no conclusion."""
    stopped = (step for step in job.steps if _outcome(step.conclusion) in (Outcome.FAILED, Outcome.CANCELLED))
    abandoned = (step for step in job.steps if step.conclusion is None and step.started_at)
    return next(stopped, None) or next(abandoned, None)


def _outcome(conclusion: str | None) -> Outcome:
    return _OUTCOMES.get(conclusion or "", Outcome.SKIPPED)


def _seconds(start: datetime | None, end: datetime | None) -> int:
    return max(0, round((end - start).total_seconds())) if start and end else 0


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat() if moment else None
