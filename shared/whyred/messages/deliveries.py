"""What `intake` and `reconcile` hand to `download`: the fields of GitHub's events that whyred uses.

The payload models read both webhooks and REST answers. Statuses are plain strings: GitHub adds new ones.
"""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime

from whyred.messages.base import Message
from whyred.model.base import Model
from whyred.model.repository import Commit


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        raise ValueError("the time is out of range") from None


Moment = Annotated[AwareDatetime, AfterValidator(_in_utc)]


class StepPayload(Model):
    name: str
    conclusion: str | None = None
    started_at: Moment | None = None
    completed_at: Moment | None = None


class JobPayload(Model):
    id: int
    run_id: int
    run_attempt: int = 1
    name: str
    conclusion: str | None = None
    created_at: Moment | None = None
    started_at: Moment | None = None
    completed_at: Moment | None = None
    labels: tuple[str, ...] = ()
    runner_id: int | None = None
    steps: tuple[StepPayload, ...] = ()

    @property
    def is_copy(self) -> bool:
        """A partial re-run copies the jobs it leaves alone, with new ids and their old times."""
        if self.run_attempt == 1 or self.started_at is None or self.created_at is None:
            return False
        return self.started_at < self.created_at

    @property
    def is_attached_check(self) -> bool:
        """A check run that an action attached to its job is reported as a job that never had a runner."""
        has_run = self.conclusion in ("success", "failure", "neutral")
        return has_run and not self.steps and not self.labels and not self.runner_id


class RepositoryName(Model):
    full_name: str | None = None


class PullSide(Model):
    ref: str
    sha: str


class User(Model):
    login: str
    type: str = "User"


class PullPayload(Model):
    number: int
    user: User | None = None  # a run's list leaves it out
    head: PullSide
    base: PullSide


class RunPayload(Model):
    id: int
    run_number: int
    run_attempt: int = 1
    workflow_id: int
    name: str | None = None
    path: str = ""
    event: str
    status: str | None = None
    conclusion: str | None = None
    head_branch: str | None = None
    head_sha: str
    head_repository: RepositoryName | None = None
    pull_requests: tuple[PullPayload | None, ...] | None = None
    created_at: Moment
    updated_at: Moment


class IssuePayload(Model):
    number: int
    title: str
    body: str | None = None
    state: str = "open"
    html_url: str = ""
    user: User | None = None
    created_at: Moment
    updated_at: Moment
    closed_at: Moment | None = None


class JobCompleted(Message):
    kind: Literal["job_completed"] = "job_completed"
    job: JobPayload


class RunUpdated(Message):
    kind: Literal["run_updated"] = "run_updated"
    run: RunPayload
    workflow: str | None = None  # its real name; the run's own may come from `run-name`


class BranchPushed(Message):
    kind: Literal["branch_pushed"] = "branch_pushed"
    branch: str
    before: str | None = None  # None: unknown or too many commits, so GitHub is asked
    after: str
    forced: bool = False
    commits: tuple[Commit, ...] = ()  # oldest first


class IssueChanged(Message):
    kind: Literal["issue_changed"] = "issue_changed"
    action: str
    issue: IssuePayload
    sender: str | None = None
