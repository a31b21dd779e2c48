"""A broken workflow file starts no job, so the file itself is followed as if it were one."""

from whyred.category import Category
from whyred.model.result import Cause, Outcome, Result
from whyred.model.run import Attempt

WORKFLOW_FILE_JOB = "(workflow file)"
WORKFLOW_FILE_SIGNATURE = "workflow-file-"


def workflow_file_result(attempt: Attempt) -> Result | None:
    """Return None if the attempt does not show whether the file was accepted."""
    run = attempt.run
    if attempt.conclusion != "success" and not (attempt.has_failed and attempt.jobs is not None):
        return None
    cause = Cause(
        category=Category.CONFIG,
        signature=f"{WORKFLOW_FILE_SIGNATURE}{run.workflow_id}",
        line=f"GitHub started no job: the workflow file {run.path or run.workflow} is invalid or not allowed",
        file=run.path or None,
    )
    return Result(
        job_id=0,
        run_id=run.id,
        run_number=run.number,
        attempt=attempt.number,
        workflow_id=run.workflow_id,
        workflow=run.workflow,
        name=WORKFLOW_FILE_JOB,
        sha=run.sha,
        event=run.event,
        branch=run.branch if run.watched else None,
        outcome=Outcome.FAILED if attempt.has_broken_workflow else Outcome.PASSED,
        run_created_at=run.created_at,
        finished_at=attempt.finished_at,
        causes=(cause,) if attempt.has_broken_workflow else (),
    )
