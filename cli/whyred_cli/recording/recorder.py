"""Writes a recording from GitHub's API. Run again on the same folder, it fetches only what it lacks."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from whyred.adapters.github.client import GitHub
from whyred.adapters.github.payloads import FAILED, Json
from whyred.clock import timestamp
from whyred.errors import BadInput, WhyredError
from whyred.logs.redaction import redact_stream
from whyred.ports.refusals import NotFound, Refused
from whyred_cli.recording import webhooks
from whyred_cli.recording.commits import record_pull_requests, record_pushes
from whyred_cli.recording.evidence import record_failures, record_test_reports
from whyred_cli.recording.folder import read_json
from whyred_cli.recording.issues import record_switches
from whyred_cli.recording.manifest import VERSION
from whyred_cli.recording.runs import RecordedAttempt, is_copy, record_runs
from whyred_cli.recording.session import PROGRESS, Listener, Session, cleaned

CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")  # in GitHub's order of preference
_WORKFLOW_FILE = re.compile(r"\.github/workflows/[^/\\@]+\.ya?ml")  # GitHub's own workflows have no file
_LARGEST_TREE = 100_000  # entries that GitHub lists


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
    """Record the runs created from `since` to `until`. `artifacts` are globs for JUnit artifacts' names."""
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
    _record_workflow_files(session, attempts)
    _record_tree(session, repository["default_branch"])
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
    """Refuse a folder unless it is empty or was recorded from this repository."""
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


def _record_workflow_files(session: Session, attempts: list[RecordedAttempt]) -> None:
    """Keep the files of workflows that failed, for their path filters, triggers and concurrency groups."""
    named = (str(attempt.run.get("path")) for attempt in attempts if attempt.has_trouble)
    for path in sorted({found[0] for text in named if (found := _WORKFLOW_FILE.match(text))}):
        if (text := session.if_allowed("workflow files", partial(session.repository.file, path))) is not None:
            session.write(f"contents/{path}", redact_stream([text]))


def _record_tree(session: Session, default_branch: str) -> None:
    """Keep the repository's paths, to which the paths in logs are resolved."""
    if entries := session.if_allowed("the list of files", partial(session.repository.tree, default_branch)):
        files = [{"path": entry["path"], "type": "blob"} for entry in entries if entry["type"] == "blob"]
        session.write_json("tree.json", {"tree": files, "truncated": len(entries) >= _LARGEST_TREE})
