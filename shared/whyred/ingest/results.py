"""What a finished job's own record says, before its log is read."""

from datetime import datetime

from whyred.category import Category
from whyred.diagnosis.interruptions import interruption_category
from whyred.diagnosis.result import Annotation, FailedStep
from whyred.messages.deliveries import JobPayload, StepPayload
from whyred.model.diagnosis import Evidence
from whyred.model.result import Cause, Outcome, Result, Step
from whyred.model.run import Run


def result_of(job: JobPayload, run: Run) -> Result:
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
        fork=run.fork,
        outcome=job.outcome,
        run_created_at=run.created_at,
        finished_at=job.completed_at or job.started_at or run.created_at,
        seconds=_seconds(job.started_at, job.completed_at) if job.steps else 0,  # else it never ran
        labels=job.labels[:5],
        runner=job.machine,
        waited=_seconds(job.created_at, job.started_at),
        steps=tuple(
            Step(step.name, step.outcome, _seconds(step.started_at, step.completed_at)) for step in job.steps
        ),
    )


def changes_nothing_derived(run: Run, result: Result) -> bool:
    """A first, clean pass away from the watched branches is only stored, so it needs no single writer."""
    is_clean_pass = result.outcome is Outcome.PASSED and result.attempt == 1 and not result.recovered
    return is_clean_pass and not run.watched and not run.is_trial


def needs_diagnosis(job: JobPayload, annotations: tuple[Annotation, ...]) -> bool:
    """A job that timed out or never got a runner is reported as cancelled, but has failed."""
    interruption = interruption_category(annotations)
    return job.outcome is Outcome.FAILED or interruption in (Category.TIMEOUT, Category.INFRA)


def evidence_of(job: JobPayload, run: Run, result: Result, annotations: tuple[Annotation, ...]) -> Evidence:
    """Return what is known of a failed job, without its log."""
    step = _stopping_step(job)
    fallback = Cause(category=Category.TIMEOUT if job.has_timed_out else Category.UNKNOWN)
    failed = {"outcome": Outcome.FAILED, "failed_step": step and step.name, "causes": (fallback,)}
    return Evidence(
        run=run,
        result=result.model_copy(update=failed),
        step=step and FailedStep(step.name, _iso(step.started_at), _iso(step.completed_at)),
        annotations=annotations,
    )


def _stopping_step(job: JobPayload) -> StepPayload | None:
    """Return the first step that did not finish well: later ones are uploads and clean-up."""
    stopped = (step for step in job.steps if step.outcome in (Outcome.FAILED, Outcome.CANCELLED))
    # A lost runner leaves its step with no conclusion.
    abandoned = (step for step in job.steps if step.conclusion is None and step.started_at)
    return next(stopped, None) or next(abandoned, None)


def _seconds(start: datetime | None, end: datetime | None) -> int:
    return max(0, round((end - start).total_seconds())) if start and end else 0


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat() if moment else None
