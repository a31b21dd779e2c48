"""The logs behind the address of a job or run, for `whyred explain`."""

from collections.abc import Iterator
from dataclasses import dataclass

from whyred.adapters.github.payloads import FAILED, Json
from whyred.adapters.github.repository import RepositoryApi
from whyred.addresses import parse_address
from whyred.category import Category
from whyred.diagnosis.interruptions import interruption_category
from whyred.diagnosis.result import Annotation, FailedStep
from whyred.errors import BadInput, WhyredError
from whyred.logs.redaction import plain_text
from whyred.ports.refusals import Gone, NotFound, Refused
from whyred_cli.recording.login import sign_in
from whyred_cli.recording.runs import is_copy, read_annotations


@dataclass(frozen=True)
class RemoteLog:
    name: str  # `<workflow> / <job>`
    chunks: Iterator[bytes] | None  # not yet redacted; None if GitHub has no log
    step: FailedStep | None
    annotations: tuple[Annotation, ...]


def failed_job_logs(address: str) -> Iterator[RemoteLog]:
    """The job's log, or those of a run's failed jobs. Read each before asking for the next."""
    target = parse_address(address)
    if target is None or not (target.job_id or target.run_id):
        raise BadInput(f"{address} is not the address of a job or run (…/OWNER/REPO/actions/runs/ID)")
    repository = sign_in(pasted=target.api_url).repository(target.repository)
    try:
        if target.run_id and not target.job_id:
            run = repository.run(target.run_id, target.attempt)
        else:
            job = repository.job(target.job_id or 0)
            return _of_job(repository, job)
    except NotFound as error:
        raise WhyredError(f"GitHub has nothing at {address}, or your token cannot see it") from error
    return _of_run(repository, run)


def _of_job(repository: RepositoryApi, job: Json) -> Iterator[RemoteLog]:
    if job["status"] != "completed":
        raise WhyredError(f"{_name(job)} is still running; GitHub gives its log when it ends")
    job = _original(repository, job)
    return iter([_fetch(repository, job, _annotations(repository, job))])


def _of_run(repository: RepositoryApi, run: Json) -> Iterator[RemoteLog]:
    listed = repository.jobs(run["id"], run["run_attempt"])
    found = False
    for copy_or_job in listed:
        if copy_or_job["conclusion"] in (*FAILED, "cancelled"):
            job = _original(repository, copy_or_job)
            annotations = _annotations(repository, job)
            interrupted = interruption_category(annotations) in (Category.TIMEOUT, Category.INFRA)
            if job["conclusion"] in FAILED or interrupted:
                found = True
                yield _fetch(repository, job, annotations)
    if not listed and run["conclusion"] in (*FAILED, "startup_failure"):
        raise WhyredError(
            f"The run started no job: GitHub could not use {run['path']}. See {run['html_url']}"
        )
    if not found:
        raise WhyredError(f"No job of this run has failed ({run['conclusion'] or 'it is still running'})")


def _original(repository: RepositoryApi, job: Json) -> Json:
    """A job copied into a re-run has no log of its own."""
    while is_copy(job):
        earlier = repository.jobs(job["run_id"], job["run_attempt"] - 1)
        same = [
            each for each in earlier if (each["name"], each["started_at"]) == (job["name"], job["started_at"])
        ]
        if not same:
            break
        job = same[0]
    return job


def _annotations(repository: RepositoryApi, job: Json) -> tuple[Annotation, ...]:
    try:
        return read_annotations(repository.annotations(job["id"]))
    except Refused:  # fine-grained tokens cannot read checks
        return ()


def _fetch(repository: RepositoryApi, job: Json, annotations: tuple[Annotation, ...]) -> RemoteLog:
    try:
        chunks = repository.log(job["id"])
    except (NotFound, Gone):
        chunks = None
    stopped = (
        FailedStep(plain_text(step["name"]), step.get("started_at"), step.get("completed_at"))
        for step in job.get("steps") or []
        if step["conclusion"] in (*FAILED, "cancelled")
    )
    return RemoteLog(_name(job), chunks, next(stopped, None), annotations)


def _name(job: Json) -> str:
    return plain_text(" / ".join(filter(None, (job.get("workflow_name"), job["name"]))))
