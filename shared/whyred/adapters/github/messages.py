"""Builds messages and typed values from GitHub's JSON, redacting what strangers wrote.

Bad JSON raises ValidationError.
"""

from functools import lru_cache
from typing import TYPE_CHECKING

from whyred.adapters.github.payloads import Json
from whyred.logs.redaction import plain_text
from whyred.messages.base import Envelope
from whyred.messages.deliveries import (
    BranchPushed,
    IssueChanged,
    IssuePayload,
    JobCompleted,
    JobPayload,
    RunPayload,
    RunUpdated,
)
from whyred.model.base import Model
from whyred.model.repository import Commit, Repository

if TYPE_CHECKING:
    from whyred.diagnosis.result import Annotation

_BRANCH_REF = "refs/heads/"
_MOST_PUSHED_COMMITS = 250  # past this the message would grow large, and `track` asks GitHub instead
_MOST_STEPS = 200
_MOST_ANNOTATIONS = 50
_ANNOTATION_CHARACTERS = 1500
_NAME_CHARACTERS = 300
_ISSUE_CHARACTERS = 65_536


class _RepositoryPayload(Model):
    id: int | None = None
    full_name: str
    default_branch: str
    html_url: str


class _Person(Model):
    name: str | None = None
    username: str | None = None


class _PushedCommit(Model):
    id: str
    message: str = ""
    author: _Person = _Person()


class _PushPayload(Model):
    ref: str
    before: str
    after: str
    deleted: bool = False
    forced: bool = False
    commits: tuple[_PushedCommit, ...] = ()


def repository_of(repository: Json, installation_id: int | None) -> Repository:
    payload = _RepositoryPayload.model_validate(repository)
    return Repository(
        name=payload.full_name,
        default_branch=payload.default_branch,
        url=payload.html_url,
        installation_id=installation_id,
        id=payload.id,
    )


def job_of(job: Json) -> JobPayload:
    payload = JobPayload.model_validate(job)
    steps = (step.model_copy(update={"name": name_text(step.name)}) for step in payload.steps[:_MOST_STEPS])
    runner = payload.runner_name and name_text(payload.runner_name)
    return payload.model_copy(
        update={"name": name_text(payload.name), "runner_name": runner, "steps": tuple(steps)}
    )


def run_of(run: Json) -> RunPayload:
    payload = RunPayload.model_validate(run)
    return payload.model_copy(update={"name": payload.name and name_text(payload.name)})


def issue_of(issue: Json) -> IssuePayload:
    payload = IssuePayload.model_validate(issue)
    body = payload.body and plain_text(payload.body, _ISSUE_CHARACTERS)
    return payload.model_copy(update={"title": plain_text(payload.title, _NAME_CHARACTERS), "body": body})


def annotations_of(listed: list[Json]) -> "tuple[Annotation, ...]":
    from whyred.diagnosis.result import Annotation  # which `intake` never needs

    failures_first = sorted(listed, key=lambda entry: entry.get("annotation_level") != "failure")
    return tuple(
        Annotation(
            level=entry.get("annotation_level") or "notice",
            message=plain_text(entry.get("message") or "", _ANNOTATION_CHARACTERS),
            title=plain_text(entry.get("title") or "", _NAME_CHARACTERS),
            path=plain_text(entry.get("path") or "", _NAME_CHARACTERS),
            line=entry.get("start_line"),
        )
        for entry in failures_first[:_MOST_ANNOTATIONS]
    )


def job_completed(job: Json, envelope: Envelope) -> JobCompleted:
    return JobCompleted(**envelope, job=job_of(job))


def run_updated(run: Json, envelope: Envelope, workflow: str | None = None) -> RunUpdated:
    return RunUpdated(**envelope, run=run_of(run), workflow=workflow and name_text(workflow))


def branch_pushed(push: Json, envelope: Envelope) -> BranchPushed | None:
    """None for tags and deleted branches."""
    payload = _PushPayload.model_validate(push)
    if payload.deleted or not payload.ref.startswith(_BRANCH_REF):
        return None
    is_whole = len(payload.commits) <= _MOST_PUSHED_COMMITS
    return BranchPushed(
        **envelope,
        branch=payload.ref.removeprefix(_BRANCH_REF),
        before=payload.before if is_whole else None,
        after=payload.after,
        forced=payload.forced,
        commits=tuple(
            _commit(commit.id, commit.message, commit.author.username or commit.author.name)
            for commit in (payload.commits if is_whole else ())
        ),
    )


def issue_changed(issue: Json, envelope: Envelope, *, action: str, sender: str | None) -> IssueChanged:
    return IssueChanged(**envelope, action=action, issue=issue_of(issue), sender=sender)


def commit_of(commit: Json) -> Commit:
    """From the REST API, where a commit looks different than in a push."""
    login = (commit.get("author") or {}).get("login")
    details = commit["commit"]
    return _commit(
        commit["sha"], details.get("message") or "", login or (details.get("author") or {}).get("name")
    )


@lru_cache(maxsize=4096)
def name_text(name: str) -> str:
    return " ".join(plain_text(name, _NAME_CHARACTERS).split())


def _commit(sha: str, message: str, author: str | None) -> Commit:
    return Commit(sha=sha, title=name_text(message.partition("\n")[0]), author=author and name_text(author))
