"""Gathers the annotations and the log of a job that did not pass."""

from collections.abc import Callable
from datetime import timedelta
from functools import cache
from http import HTTPStatus

from whyred.diagnosis.result import Annotation
from whyred.errors import TryLater
from whyred.ingest.annotations import count_warnings
from whyred.ingest.cancellations import CancelledJob
from whyred.ingest.patience import Answer, insist
from whyred.ingest.results import evidence_of, needs_diagnosis, result_of
from whyred.logs.service.job_logs import JobLogs
from whyred.messages.deliveries import JobPayload
from whyred.model.diagnosis import Evidence
from whyred.model.result import Outcome, Result
from whyred.model.run import Run
from whyred.ports.ci import Ci
from whyred.ports.forge import Forge
from whyred.ports.refusals import NotFound, Refused
from whyred.store.partitions import Store
from whyred.telemetry import logger

LOG_PATIENCE = timedelta(minutes=10)
_ANNOTATION_PATIENCE = timedelta(minutes=2)
_LOG_RETRY_SECONDS = 60


class UnsuccessfulJob:
    def __init__(self, job: JobPayload, run: Run, store: Store, ci: Ci, forge: Forge, logs: JobLogs) -> None:
        self._job, self._run, self._result = job, run, result_of(job, run)
        self._store, self._ci, self._forge, self._logs = store, ci, forge, logs

    def examine(self) -> Evidence | Result:
        """Return evidence to diagnose if the job failed, and its result if it was merely cancelled."""
        job, annotations = self._job, self._annotations()
        result = self._result.model_copy(update={"warnings": count_warnings(annotations)})
        evidence = evidence_of(job, self._run, result, annotations)
        if not needs_diagnosis(job, annotations):
            # A bisection waits for a diagnosis, since a cancelled job may have timed out.
            return evidence if self._run.is_trial else result
        try:
            was_cut = self._insist(lambda: self._logs.download(job.id), LOG_PATIENCE)
        except Refused as refusal:
            # A job that never started has no steps, and will never have a log.
            is_early = self._store.now() - result.finished_at < LOG_PATIENCE
            if isinstance(refusal, NotFound) and job.steps and is_early:
                raise TryLater("the log is not there yet", seconds=_LOG_RETRY_SECONDS) from refusal
            logger.warning("no log; using annotations", job_id=job.id, status=refusal.status)
            return _without_log(evidence) if job.steps else evidence
        return evidence.model_copy(update={"log_key": self._logs.key(job.id), "log_cut": was_cut})

    def _annotations(self) -> tuple[Annotation, ...]:
        try:
            return self._insist(lambda: self._ci.annotations(self._job.id), _ANNOTATION_PATIENCE)
        except Refused as refusal:
            if refusal.status == HTTPStatus.FORBIDDEN:
                _warn_of_forbidden_annotations(self._store.repository)
            else:
                logger.warning("no annotations", job_id=self._job.id, reason=str(refusal))
        if self._job.outcome is not Outcome.CANCELLED:
            return ()
        said = CancelledJob(self._job, self._run, self._store, self._ci, self._forge).inferred_annotation()
        return (said,) if said else ()

    def _insist(self, call: Callable[[], Answer], patience: timedelta) -> Answer:
        until, now = self._result.finished_at + patience, self._store.now()
        return insist(call, probe=lambda: self._ci.run(self._run.id), until=until, now=now)


@cache
def _warn_of_forbidden_annotations(repository: str) -> None:
    """Once in a process's life, since every failed or cancelled job of the repository would repeat it."""
    logger.warning(
        "annotations cannot be read (403), so timeouts and missing runners are only inferred",
        repository=repository,
        mend="use a classic token, or an App that may read checks",
    )


def _without_log(evidence: Evidence) -> Evidence:
    """Mark the unknown cause, which stands unless the annotations give a better one."""
    causes = tuple(cause.model_copy(update={"lacks_log": True}) for cause in evidence.result.causes)
    return evidence.model_copy(update={"result": evidence.result.model_copy(update={"causes": causes})})
