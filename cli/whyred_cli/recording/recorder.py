"""Writes a recording from GitHub's API. Run again on the same folder, it fetches only what it lacks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from whyred.adapters.github.client import GitHub
from whyred.adapters.github.payloads import FAILED, Json
from whyred.clock import timestamp
from whyred.errors import BadInput, WhyredError
from whyred.ports.refusals import NotFound, Refused
from whyred_cli.recording import webhooks
from whyred_cli.recording.commits import record_pull_requests, record_pushes
from whyred_cli.recording.evidence import record_failures, record_test_reports
from whyred_cli.recording.folder import read_json
from whyred_cli.recording.issues import record_switches
from whyred_cli.recording.manifest import VERSION
from whyred_cli.recording.runs import is_copy, record_runs
from whyred_cli.recording.session import PROGRESS, Listener, Session, cleaned

CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")  # in GitHub's order of preference


@dataclass(frozen=True)
class Recorded:
    folder: Path
    repository: str
    runs: int
    jobs: int
    failed_jobs: int
    calls: int


def record(
    github: GitHub,
    full_name: str,
    folder: Path,
    *,
    since: datetime,
    until: datetime,
    branch: str | None = None,
    artifacts: Sequence[str] = (),
    listener: Listener | None = None,
    sleep: Callable[[float], object] | None = None,
) -> Recorded:
    """Records the runs created from `since` to `until`. `artifacts` are globs for JUnit artifacts' names."""
    calls_before = github.calls
    session = Session(github.repository(full_name), folder, listener or Listener(), sleep)
    repository = _describe(session)
    _claim_folder(session, repository)
    attempts = record_runs(session, since, until, branch)
    record_failures(session, attempts, repository["default_branch"])
    if artifacts:
        record_test_reports(session, attempts, artifacts)
    pushes = record_pushes(session, attempts, repository["default_branch"])
    record_pull_requests(session, attempts)
    issues, writers = record_switches(session, since)
    _record_code_owners(session)
    workflows = {each["id"]: each for each in cleaned(session.patiently(session.repository.workflows))}
    sent = [hook for issue in issues for hook in webhooks.of_issue(issue, timestamp(since))]
    sent += map(webhooks.of_push, pushes)
    sent += [
        hook
        for each in attempts
        for hook in webhooks.of_attempt(each, workflows.get(each.run["workflow_id"]))
    ]
    span = {"since": timestamp(since), "until": timestamp(until)}
    session.write_json("recording.json", {"version": VERSION, "writers": writers, **span})
    session.write("deliveries.jsonl", webhooks.delivery_lines(sent, repository))
    jobs = [job for attempt in attempts for job in attempt.jobs if not is_copy(job)]
    return Recorded(
        folder=folder,
        repository=repository["full_name"],
        runs=len({attempt.run["id"] for attempt in attempts}),
        jobs=len(jobs),
        failed_jobs=sum(job["conclusion"] in FAILED for job in jobs),
        calls=github.calls - calls_before,
    )


def _describe(session: Session) -> Json:
    try:
        repository: Json = cleaned(session.patiently(session.repository.info))
    except NotFound as error:
        name = session.repository.full_name
        raise WhyredError(f"GitHub has no repository {name}, or your token cannot see it") from error
    except Refused as error:
        raise WhyredError(f"{error}. Check GITHUB_TOKEN, or run `gh auth login`.") from error
    return repository


def _claim_folder(session: Session, repository: Json) -> None:
    """Only an empty folder, or one that was recorded from this repository, is written to."""
    folder, name = session.folder, f"{PROGRESS}/source.json"
    source = {"version": VERSION, "repository": repository["html_url"]}
    if (folder / name).is_file():
        if (earlier := read_json(folder / name, dict)) != source:
            held = f"a version {earlier.get('version')} recording of {earlier.get('repository')}"
            raise BadInput(f"{folder} holds {held}; choose another --output")
    elif folder.exists() and (not folder.is_dir() or any(each.name != PROGRESS for each in folder.iterdir())):
        raise BadInput(f"{folder} is not an empty folder; choose another --output")
    session.write_json(name, source)
    for left_over in (folder / PROGRESS).glob("partial-*"):
        left_over.unlink()


def _record_code_owners(session: Session) -> None:
    for path in CODEOWNERS:
        if (text := session.if_allowed("CODEOWNERS", partial(session.repository.file, path))) is not None:
            session.write(f"contents/{path}", [text])
            return
        (session.folder / "contents" / path).unlink(missing_ok=True)
