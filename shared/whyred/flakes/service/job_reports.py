"""Fetches the JUnit reports that one job uploaded."""

from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from functools import partial

from whyred.errors import BadInput
from whyred.flakes.reports.archives import MAX_ARCHIVE_BYTES, MEGABYTE, read_archive
from whyred.flakes.reports.attribution import Job, named_owner
from whyred.flakes.reports.reading import Report
from whyred.flakes.service.report_retries import Answer, ReportRetries
from whyred.globs import matches_any
from whyred.model.result import Result
from whyred.ports.ci import Artifact, Ci
from whyred.ports.refusals import Refused
from whyred.telemetry import logger

MAX_ARTIFACTS = 5  # for one job
_CLOCK_SKEW = timedelta(seconds=5)


class JobReports:
    """Whatever is refused or cannot be read is logged and left out."""

    def __init__(self, ci: Ci, result: Result, retries: ReportRetries) -> None:
        self._ci, self._result, self._retries = ci, result, retries

    def artifacts(self, globs: Sequence[str], uploaded: Collection[str] = ()) -> list[Artifact]:
        """Return the job's artifacts that match the globs. `uploaded` are the names that its log gives."""
        own = self._fetch(partial(self._own_artifacts, globs, uploaded), f"run {self._result.run_id}")
        return (own or [])[:MAX_ARTIFACTS]

    def read(self, artifacts: Sequence[Artifact]) -> Report:
        report = Report()
        for artifact in artifacts:
            if part := self._fetch(partial(self._read_one, artifact), f"artifact {artifact.id}"):
                report.merge(part)
        return report

    def _fetch(self, call: Callable[[], Answer], source: str) -> Answer | None:
        try:
            answer = self._retries.fetch(call, self._result)
        except (BadInput, Refused) as error:
            logger.warning("Left out the reports of %s: %.500r", source, str(error))
            return None
        if answer is None:
            logger.warning("GitHub fails to give the reports of %s", source)
        return answer

    def _own_artifacts(self, globs: Sequence[str], uploaded: Collection[str]) -> list[Artifact]:
        result = self._result
        artifacts = [
            artifact
            for artifact in self._ci.artifacts(result.run_id)
            if matches_any(artifact.name, globs)
            and not artifact.is_expired
            and _is_of_attempt(artifact, result)
        ]
        if uploaded or not artifacts:
            return [artifact for artifact in artifacts if artifact.name in uploaded]
        listed = self._ci.jobs(result.run_id, result.attempt)
        jobs = [Job(job.id, job.name) for job in listed if job.conclusion != "skipped"]
        return [artifact for artifact in artifacts if named_owner(artifact.name, jobs) == result.job_id]

    def _read_one(self, artifact: Artifact) -> Report:
        if artifact.size > MAX_ARCHIVE_BYTES:
            raise BadInput(f"the archive is larger than {MAX_ARCHIVE_BYTES // MEGABYTE} MB")
        report, problems = read_archive(self._ci.artifact_zip(artifact.id))
        if problems:
            logger.warning("Left out of artifact %s: %.500r", artifact.id, problems[:5])
        return report


def _is_of_attempt(artifact: Artifact, result: Result) -> bool:
    """A run lists the artifacts of all its attempts."""
    if (created := artifact.created_at) is None:
        return result.attempt == 1
    started = result.finished_at - timedelta(seconds=result.seconds)
    is_earlier = result.attempt > 1 and created < started - _CLOCK_SKEW
    return not is_earlier and created <= result.finished_at + _CLOCK_SKEW
