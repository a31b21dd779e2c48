"""A finished attempt of a run. A failed one is listed: it may have no jobs, or warnings in its green ones."""

from collections import Counter

from whyred.config.schema import Limits
from whyred.ingest.annotations import count_warnings, fetch_annotations
from whyred.messages.deliveries import RunPayload
from whyred.model.result import Outcome
from whyred.model.run import Attempt, Run
from whyred.ports.ci import Ci
from whyred.ports.refusals import NotFound
from whyred.store.partitions import Store, padded

_MOST_WARNINGS = 20


def finished_attempt(payload: RunPayload, run: Run, store: Store, ci: Ci, limits: Limits) -> Attempt | None:
    """Return None while the attempt is still running."""
    if not payload.is_finished or payload.conclusion is None:
        return None
    attempt = Attempt(
        run=run, number=payload.run_attempt, conclusion=payload.conclusion, finished_at=payload.updated_at
    )
    if not attempt.has_failed:
        return attempt
    return store.attempts().get(padded(run.id, attempt.number)) or _with_jobs(attempt, store, ci, limits)


def _with_jobs(attempt: Attempt, store: Store, ci: Ci, limits: Limits) -> Attempt:
    run = attempt.run
    if not run.watched and store.results(run.sha).query(padded(run.id), limit=1):
        return attempt
    try:
        jobs = ci.jobs(run.id, attempt.number)
    except NotFound:  # the run was deleted
        return attempt
    green = [job.id for job in jobs if run.watched and job.outcome is Outcome.PASSED]
    warnings: Counter[str] = Counter()
    for job_id in green[: limits.green_annotations_per_run]:
        warnings.update(count_warnings(fetch_annotations(job_id, ci)))
    return attempt.model_copy(
        update={
            "jobs": tuple(job.listed for job in jobs),
            "green_warnings": dict(warnings.most_common(_MOST_WARNINGS)),
        }
    )
