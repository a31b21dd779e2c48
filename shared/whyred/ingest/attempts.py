"""A finished attempt of a run. A failed one is listed: it may have no jobs, or warnings in its green ones."""

from collections import Counter
from contextlib import suppress
from datetime import timedelta

from whyred.config.schema import Limits
from whyred.ingest.annotations import count_warnings
from whyred.messages.deliveries import RunPayload
from whyred.model.result import Outcome
from whyred.model.run import Attempt, Run
from whyred.ports.ci import Ci
from whyred.ports.refusals import Refused
from whyred.store.partitions import Store, padded

LISTING_PATIENCE = timedelta(hours=1)
_MOST_WARNINGS = 20


def finished_attempt(payload: RunPayload, run: Run) -> Attempt | None:
    """Return None while the attempt is still running."""
    if not payload.is_finished or payload.conclusion is None:
        return None
    return Attempt(
        run=run, number=payload.run_attempt, conclusion=payload.conclusion, finished_at=payload.updated_at
    )


def with_jobs(attempt: Attempt, store: Store, ci: Ci, limits: Limits) -> Attempt:
    """Add the job listing where it is needed. Raises `TryLater` if the listing cannot be had just now."""
    run = attempt.run
    if not attempt.has_failed:
        return attempt
    if (stored := store.attempts().get(padded(run.id, attempt.number))) and stored.jobs is not None:
        return stored
    if not run.watched and store.results(run.sha).query(padded(run.id), limit=1):
        return attempt
    try:
        jobs = ci.jobs(run.id, attempt.number)
    except Refused:  # the run was deleted
        return attempt
    green = [job.id for job in jobs if run.watched and job.outcome is Outcome.PASSED]
    warnings: Counter[str] = Counter()
    with suppress(Refused):  # the credentials may not read annotations, so the others need not be tried
        for job_id in green[: limits.green_annotations_per_run]:
            warnings.update(count_warnings(ci.annotations(job_id)))
    return attempt.model_copy(
        update={
            "jobs": tuple(job.listed for job in jobs),
            "green_warnings": dict(warnings.most_common(_MOST_WARNINGS)),
        }
    )
