"""Gathers the annotations and the log of a job that did not pass."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from whyred.diagnosis.result import Annotation
from whyred.errors import TryLater
from whyred.ingest import time_limits
from whyred.ingest.annotations import count_warnings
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
from whyred.runners.service.jobs import jobs_of_newest_runs
from whyred.store.partitions import Store, padded
from whyred.telemetry import logger

LOG_PATIENCE = timedelta(minutes=10)
_ANNOTATION_PATIENCE = timedelta(minutes=2)
_LOG_RETRY_SECONDS = 60
_EARLIER_COMMITS, _EARLIER_JOBS, _EARLIER_DAYS = 15, 2000, timedelta(days=7)
_NEWER_RUNS = 100


class UnsuccessfulJob:
    def __init__(self, job: JobPayload, run: Run, store: Store, ci: Ci, forge: Forge, logs: JobLogs) -> None:
        self._job, self._run, self._result = job, run, result_of(job, run)
        self._store, self._ci, self._forge, self._logs = store, ci, forge, logs

    def examine(self) -> Evidence | Result:
        """Return evidence to diagnose if the job failed, and its result if it was merely cancelled."""
        job, annotations = self._job, self._annotations()
        result = self._result.model_copy(update={"warnings": count_warnings(annotations)})
        if not needs_diagnosis(job, annotations):
            return result
        evidence = evidence_of(job, self._run, result, annotations)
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
            logger.warning("no annotations", job_id=self._job.id, reason=str(refusal))
        minutes = self._time_limit() if self._job.outcome is Outcome.CANCELLED and self._job.steps else None
        return (time_limits.inferred_annotation(minutes),) if minutes else ()

    def _time_limit(self) -> int | None:
        """Return the minutes after which a cancelled job was stopped, if that must have been its limit."""
        result = self._result
        if (minutes := time_limits.minutes_if_whole(result.seconds)) is None:
            return None
        since, file = result.finished_at - _EARLIER_DAYS, None
        earlier, _ = jobs_of_newest_runs(
            self._store, since, commits=_EARLIER_COMMITS, jobs=_EARLIER_JOBS, workflow_id=result.workflow_id
        )
        with suppress(Refused, TryLater):
            file = self._forge.file(self._run.path, self._run.sha) if self._run.path else None
        if not time_limits.is_limit(minutes, result, time_limits.declared_limits(file or b""), earlier):
            return None
        return (
            None if time_limits.was_cancelled_by(self._cancelling_events(), result.finished_at) else minutes
        )

    def _cancelling_events(self) -> Iterator[datetime]:
        run = self._run
        for newer in self._store.runs().query(first=padded(run.id + 1), limit=_NEWER_RUNS):
            if (newer.workflow_id, newer.branch) == (run.workflow_id, run.branch):
                yield newer.created_at
        with suppress(Refused, TryLater):
            siblings = self._ci.jobs(run.id, self._job.run_attempt)
            yield from (
                job.completed_at for job in siblings if job.outcome is Outcome.FAILED and job.completed_at
            )

    def _insist(self, call: Callable[[], Answer], patience: timedelta) -> Answer:
        until, now = self._result.finished_at + patience, self._store.now()
        return insist(call, probe=lambda: self._ci.run(self._run.id), until=until, now=now)


def _without_log(evidence: Evidence) -> Evidence:
    """Mark the unknown cause, which stands unless the annotations give a better one."""
    causes = tuple(cause.model_copy(update={"lacks_log": True}) for cause in evidence.result.causes)
    return evidence.model_copy(update={"result": evidence.result.model_copy(update={"causes": causes})})
