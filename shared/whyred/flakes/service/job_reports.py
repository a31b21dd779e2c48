"""Fetches the JUnit reports that one job uploaded. They only add to its log, so nothing waits for them."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from whyred.errors import BadInput, TryLater
from whyred.flakes.reports.archives import MAX_ARCHIVE_BYTES, MEGABYTE, read_archive
from whyred.flakes.reports.attribution import Job, named_owner
from whyred.flakes.reports.reading import Report
from whyred.globs import matches_any
from whyred.model.result import Result
from whyred.ports.ci import Artifact, Ci
from whyred.ports.refusals import Refused
from whyred.telemetry import logger

MAX_ARTIFACTS = 5  # for one job
_CLOCK_SKEW = timedelta(seconds=5)


def artifacts_of(
    ci: Ci, globs: Sequence[str], result: Result, uploaded: Collection[str] = ()
) -> list[Artifact]:
    """Return this job's artifacts that match the globs. `uploaded` are the names that its log gives."""
    try:
        artifacts = [
            artifact
            for artifact in ci.artifacts(result.run_id)
            if matches_any(artifact.name, globs)
            and not artifact.is_expired
            and _is_of_attempt(artifact, result)
        ]
        if uploaded or not artifacts:
            return [artifact for artifact in artifacts if artifact.name in uploaded][:MAX_ARTIFACTS]
        listed = ci.jobs(result.run_id, result.attempt)
    except (Refused, TryLater) as error:
        logger.warning("Cannot list the artifacts of run %s: %s", result.run_id, error)
        return []
    jobs = [Job(job.id, job.name) for job in listed if job.conclusion != "skipped"]
    own = [artifact for artifact in artifacts if named_owner(artifact.name, jobs) == result.job_id]
    return own[:MAX_ARTIFACTS]


def read_artifacts(ci: Ci, artifacts: list[Artifact]) -> Report:
    """What cannot be read is logged and left out."""
    report = Report()
    for artifact in artifacts:
        try:
            if artifact.size > MAX_ARCHIVE_BYTES:
                raise BadInput(f"the archive is larger than {MAX_ARCHIVE_BYTES // MEGABYTE} MB")
            part, problems = read_archive(ci.artifact_zip(artifact.id))
            report.merge(part)
        except (BadInput, Refused, TryLater) as error:
            problems = [str(error)]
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
