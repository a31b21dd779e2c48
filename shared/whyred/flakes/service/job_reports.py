"""Fetches the JUnit reports that one job uploaded."""

from collections.abc import Collection
from datetime import datetime, timedelta

from whyred.adapters.github.payloads import Json
from whyred.errors import BadInput
from whyred.flakes.reports.archives import MAX_ARCHIVE_BYTES, MEGABYTE, read_archive
from whyred.flakes.reports.attribution import Job, named_owner
from whyred.flakes.reports.reading import Report
from whyred.globs import matches_any
from whyred.model.result import Result
from whyred.pipeline.workspace import Workspace
from whyred.ports.refusals import Refused
from whyred.telemetry import logger

MAX_ARTIFACTS = 5  # for one job
_CLOCK_SKEW = timedelta(seconds=5)


def artifacts_of(workspace: Workspace, result: Result, uploaded: Collection[str] = ()) -> list[Json]:
    """Those that match the configured globs and are this job's. `uploaded` are the names its log gives."""
    try:
        artifacts = [
            artifact
            for artifact in workspace.github.artifacts(result.run_id)
            if matches_any(artifact["name"], workspace.settings.junit_artifacts)
            and not artifact.get("expired")
            and _is_of_attempt(artifact, result)
        ]
        if uploaded or not artifacts:
            return [artifact for artifact in artifacts if artifact["name"] in uploaded][:MAX_ARTIFACTS]
        listed = workspace.github.jobs(result.run_id, result.attempt)
    except Refused as error:
        logger.warning("Cannot list the artifacts of run %s: %s", result.run_id, error)
        return []
    jobs = [Job(job["id"], job["name"]) for job in listed if job.get("conclusion") != "skipped"]
    own = [artifact for artifact in artifacts if named_owner(artifact["name"], jobs) == result.job_id]
    return own[:MAX_ARTIFACTS]


def read_artifacts(workspace: Workspace, artifacts: list[Json]) -> Report:
    """What cannot be read is logged and left out."""
    report = Report()
    for artifact in artifacts:
        try:
            if artifact.get("size_in_bytes", 0) > MAX_ARCHIVE_BYTES:
                raise BadInput(f"the archive is larger than {MAX_ARCHIVE_BYTES // MEGABYTE} MB")
            part, problems = read_archive(workspace.github.artifact_zip(artifact["id"]))
            report.merge(part)
        except (BadInput, Refused) as error:
            problems = [str(error)]
        if problems:
            logger.warning("Left out of artifact %s: %.500r", artifact["id"], problems[:5])
    return report


def _is_of_attempt(artifact: Json, result: Result) -> bool:
    """A run lists the artifacts of all its attempts."""
    if not artifact.get("created_at"):
        return result.attempt == 1
    created = datetime.fromisoformat(artifact["created_at"])
    started = result.finished_at - timedelta(seconds=result.seconds)
    is_earlier = result.attempt > 1 and created < started - _CLOCK_SKEW
    return not is_earlier and created <= result.finished_at + _CLOCK_SKEW
