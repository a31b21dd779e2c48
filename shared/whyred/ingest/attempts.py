"""A finished attempt of a run. A failed one is listed: it may have no jobs, or warnings in its green ones."""

from collections import Counter

from whyred.ingest.annotations import count_warnings, fetch_annotations
from whyred.ingest.job_listing import listed_job
from whyred.ingest.runs import note_activity, run_context
from whyred.messages.deliveries import RunUpdated
from whyred.messages.sending import send_to_track
from whyred.messages.work import AttemptFinished
from whyred.model.run import Attempt
from whyred.pipeline.workspace import Workspace
from whyred.ports.refusals import NotFound
from whyred.store.partitions import padded

_MOST_WARNINGS = 20


def handle_run(message: RunUpdated, workspace: Workspace) -> None:
    payload = message.run
    run = run_context(payload.id, workspace, payload, message.workflow)
    if payload.status != "completed" or payload.conclusion is None:
        return
    note_activity(workspace)
    attempt = Attempt(
        run=run, number=payload.run_attempt, conclusion=payload.conclusion, finished_at=payload.updated_at
    )
    if attempt.has_failed:
        attempt = workspace.store.attempts().get(padded(run.id, attempt.number)) or _listed(
            attempt, workspace
        )
    send_to_track(workspace.services.queue, AttemptFinished(**workspace.envelope, attempt=attempt), run.scope)


def _listed(attempt: Attempt, workspace: Workspace) -> Attempt:
    run = attempt.run
    if not run.watched and workspace.store.results(run.sha).query(padded(run.id), limit=1):
        return attempt
    try:
        jobs = workspace.github.jobs(run.id, attempt.number)
    except NotFound:  # the run was deleted
        return attempt
    green = [job["id"] for job in jobs if run.watched and job["conclusion"] == "success"]
    warnings: Counter[str] = Counter()
    for job_id in green[: workspace.config.limits.green_annotations_per_run]:
        warnings.update(count_warnings(fetch_annotations(job_id, workspace)))
    return attempt.model_copy(
        update={
            "jobs": tuple(map(listed_job, jobs)),
            "green_warnings": dict(warnings.most_common(_MOST_WARNINGS)),
        }
    )
