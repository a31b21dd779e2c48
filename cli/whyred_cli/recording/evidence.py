"""Records the logs, annotations and test reports that a replay will ask for."""

import gzip
import re
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatch
from functools import partial
from typing import IO

from whyred.adapters.github.payloads import FAILED, Json
from whyred.category import Category
from whyred.diagnosis.interruptions import interruption_category
from whyred.incidents.families import family_key
from whyred.logs.decoding import as_utf8
from whyred.logs.redaction import redact_stream
from whyred_cli.recording.runs import RecordedAttempt, is_copy, is_on_branch, read_annotations
from whyred_cli.recording.session import PROGRESS, Session

GREEN_ANNOTATIONS_PER_RUN = 30
MAX_ARTIFACT_BYTES = 50 * 1024 * 1024
MAX_UNPACKED_BYTES = 10 * MAX_ARTIFACT_BYTES


def record_failures(session: Session, attempts: list[RecordedAttempt], default_branch: str) -> None:
    stopped = [
        job for each in attempts for job in _own_jobs(each) if job["conclusion"] in (*FAILED, "cancelled")
    ]
    were_failures = session.each("Failed jobs' logs", stopped, partial(_record_stopped, session))
    failed = {job["id"] for job, was_failure in zip(stopped, were_failures, strict=True) if was_failure}
    greens = sorted(_greens_beside(failed, attempts, default_branch))
    session.each("Green logs to compare", greens, partial(_record_log, session))
    warned = [
        job_id
        for attempt in attempts
        if is_on_branch(attempt.run) and any(job["id"] in failed for job in attempt.jobs)
        for job_id in [j["id"] for j in attempt.jobs if j["conclusion"] == "success"][
            :GREEN_ANNOTATIONS_PER_RUN
        ]
    ]
    session.each("Warnings", warned, partial(_record_annotations, session))


def record_test_reports(session: Session, attempts: list[RecordedAttempt], globs: Sequence[str]) -> None:
    def record(run_id: int) -> None:
        for artifact in session.if_allowed("artifacts", lambda: session.repository.artifacts(run_id)) or []:
            name = f"artifacts/{run_id}/" + re.sub(r"[/\\\x00]", "_", artifact["name"])[:200] + ".zip"
            wanted = any(fnmatch(artifact["name"].lower(), glob.lower()) for glob in globs)
            fits = not artifact["expired"] and artifact["size_in_bytes"] <= MAX_ARTIFACT_BYTES
            if wanted and fits and not (session.folder / name).exists():
                session.if_allowed("artifacts", partial(_record_artifact, session, artifact["id"], name))

    session.each("Test reports", sorted({attempt.run["id"] for attempt in attempts}), record)


def _own_jobs(attempt: RecordedAttempt) -> list[Json]:
    return [job for job in attempt.jobs if not is_copy(job)]


def _greens_beside(failed: set[int], attempts: list[RecordedAttempt], default_branch: str) -> set[int]:
    """Return each family's green jobs just before a failure, as a baseline, and just after, for the fix."""
    last_green: dict[tuple[str, str], list[int]] = {}
    red: set[tuple[str, str]] = set()
    wanted: set[int] = set()
    for attempt in attempts:
        run, families = attempt.run, defaultdict(list)
        for job in _own_jobs(attempt):
            families[family_key(run["workflow_id"], job["name"])].append(job)
        for family, jobs in families.items():
            key = run["head_branch"] if is_on_branch(run) else f"run {run['id']}", family
            if any(job["id"] in failed for job in jobs):
                red.add(key)
                wanted.update(last_green.get(key) or last_green.get((default_branch, family), []))
            elif greens := [job["id"] for job in jobs if job["conclusion"] == "success"]:
                last_green[key] = greens
                wanted.update(greens if key in red else ())
                red.discard(key)
    return wanted


def _record_stopped(session: Session, job: Json) -> bool:
    """Return whether the job really failed: timeouts and lost runners also conclude `cancelled`."""
    interruption = interruption_category(read_annotations(_record_annotations(session, job["id"])))
    is_failure = job["conclusion"] in FAILED or interruption in (Category.TIMEOUT, Category.INFRA)
    if is_failure:
        _record_log(session, job["id"])
    return is_failure


def _record_annotations(session: Session, job_id: int) -> list[Json]:
    fetch = partial(session.repository.annotations, job_id)
    return session.kept(f"annotations/{job_id}.json", "annotations", fetch) or []


def _record_log(session: Session, job_id: int) -> None:
    def download() -> None:
        chunks = session.repository.log(job_id)
        with session.writing(name) as file, gzip.GzipFile("", "wb", 4, file, mtime=0) as packed:
            packed.writelines(redact_stream(as_utf8(chunks)))

    name = f"logs/{job_id}.log.gz"
    if not (session.folder / name).exists():
        session.if_allowed("logs", download)


def _record_artifact(session: Session, artifact_id: int, name: str) -> None:
    with tempfile.TemporaryFile(dir=session.folder / PROGRESS) as original:
        original.writelines(session.repository.artifact_zip(artifact_id))
        try:
            with session.writing(name) as file:
                _copy_reports(original, file)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
            session.listener.skipped(f"{name}, which is damaged or too large")


def _copy_reports(original: IO[bytes], copy: IO[bytes]) -> None:
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED) as target:
        reports = [member for member in source.infolist() if member.filename.lower().endswith(".xml")]
        if sum(member.file_size for member in reports) > MAX_UNPACKED_BYTES:
            raise zipfile.BadZipFile
        for member in reports:
            with source.open(member) as reading, target.open(member.filename, "w") as writing:
                chunks = iter(partial(reading.read, 1024 * 1024), b"")
                writing.writelines(redact_stream(as_utf8(chunks)))
