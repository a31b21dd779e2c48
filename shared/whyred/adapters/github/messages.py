"""Builds messages from GitHub's JSON, redacting what strangers wrote. Bad JSON raises ValidationError."""

from functools import lru_cache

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

_BRANCH_REF = "refs/heads/"
_MOST_PUSHED_COMMITS = 250  # past this the message would grow large, and `track` asks GitHub instead
_MOST_STEPS = 200
_NAME_CHARACTERS = 300
_ISSUE_CHARACTERS = 65_536


class _RepositoryPayload(Model):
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
    )


def job_completed(job: Json, envelope: Envelope) -> JobCompleted:
    payload = JobPayload.model_validate(job)
    steps = tuple(
        step.model_copy(update={"name": name_text(step.name)}) for step in payload.steps[:_MOST_STEPS]
    )
    return JobCompleted(
        **envelope, job=payload.model_copy(update={"name": name_text(payload.name), "steps": steps})
    )


def run_updated(run: Json, envelope: Envelope, workflow: str | None = None) -> RunUpdated:
    payload = RunPayload.model_validate(run)
    return RunUpdated(
        **envelope,
        run=payload.model_copy(update={"name": payload.name and name_text(payload.name)}),
        workflow=workflow and name_text(workflow),
    )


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
    payload = IssuePayload.model_validate(issue)
    cleaned = {
        "title": plain_text(payload.title, _NAME_CHARACTERS),
        "body": payload.body and plain_text(payload.body, _ISSUE_CHARACTERS),
    }
    return IssueChanged(**envelope, action=action, issue=payload.model_copy(update=cleaned), sender=sender)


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
