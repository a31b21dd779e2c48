"""Gathers the annotations and the log of a job that did not pass."""

from datetime import datetime, timedelta

from whyred.errors import TryLater
from whyred.ingest.annotations import count_warnings, fetch_annotations
from whyred.ingest.results import evidence_of, needs_diagnosis, result_of
from whyred.logs.service.job_logs import JobLogs
from whyred.messages.deliveries import JobPayload
from whyred.model.diagnosis import Evidence
from whyred.model.result import Result
from whyred.model.run import Run
from whyred.ports.ci import Ci
from whyred.ports.refusals import NotFound, Refused
from whyred.telemetry import logger

LOG_PATIENCE = timedelta(minutes=10)
_LOG_RETRY_SECONDS = 60


def examine_unsuccessful_job(
    job: JobPayload, run: Run, ci: Ci, logs: JobLogs, now: datetime
) -> Evidence | Result:
    """Return evidence to diagnose if the job failed, and its result if it was merely cancelled."""
    annotations = fetch_annotations(job.id, ci)
    result = result_of(job, run).model_copy(update={"warnings": count_warnings(annotations)})
    if not needs_diagnosis(job, annotations):
        return result
    evidence = evidence_of(job, run, result, annotations)
    try:
        was_cut = logs.download(job.id)
    except Refused as refusal:
        # A job that never started has no steps, and will never have a log.
        if isinstance(refusal, NotFound) and job.steps and now - result.finished_at < LOG_PATIENCE:
            raise TryLater("the log is not there yet", seconds=_LOG_RETRY_SECONDS) from refusal
        logger.warning("no log; using annotations", job_id=job.id, status=refusal.status)
        return evidence
    return evidence.model_copy(update={"log_key": logs.key(job.id), "log_cut": was_cut})
