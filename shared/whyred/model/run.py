"""Workflow runs, and what their failures add up to."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import Field

from whyred.model.base import Model
from whyred.model.result import Cause, JobRef

# Bisection runs on `<prefix><incident id>/<number>`. Runs on such a branch are nobody's results.
TRIAL_BRANCH_PREFIX = "whyred/bisect/"


class Scope(Model):
    """What has a single writer: a watched branch, a pull request, a run of neither, or an issue.

    A branch's merge queue and its investigations have their own too, and so have a repository's runners.
    """

    kind: Literal["branch", "pull", "run", "issue", "queue", "runners", "blame"]
    name: str

    @classmethod
    def runners(cls) -> "Scope":
        return cls(kind="runners", name="all")

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}"


class Pull(Model):
    number: int
    base_branch: str
    base_sha: str
    author: str | None = None


class Run(Model):
    """What all attempts of a run share, and a job's webhook does not say."""

    id: int
    number: int
    workflow_id: int
    workflow: str
    path: str = ""
    event: str
    branch: str | None = None
    sha: str
    created_at: datetime
    watched: bool = False
    fork: bool = False
    pull: Pull | None = None

    @property
    def is_trial(self) -> bool:
        return not self.fork and (self.branch or "").startswith(TRIAL_BRANCH_PREFIX)

    @property
    def scope(self) -> Scope:
        if self.watched and self.branch:
            return Scope(kind="branch", name=self.branch)
        if self.pull:
            return Scope(kind="pull", name=str(self.pull.number))
        return Scope(kind="run", name=str(self.id))

    @property
    def is_queued(self) -> bool:
        """Whether it tests an entry of the merge queue."""
        return self.event == "merge_group" and self.pull is not None

    @property
    def is_for_push(self) -> bool:
        return self.event == "push"

    def base_branch(self, default_branch: str) -> str:
        """The branch whose history its results are compared with."""
        if self.pull:
            return self.pull.base_branch
        return self.branch if self.watched and self.branch else default_branch


class ListedJob(Model):
    name: str
    ran: bool = True  # False: skipped or cancelled, so its matrix may not have been expanded
    failed: bool = False


class Attempt(Model):
    """A finished attempt of a run."""

    run: Run
    number: int
    conclusion: str
    finished_at: datetime
    jobs: tuple[ListedJob, ...] | None = None  # None: not listed, because nothing needed it
    green_warnings: dict[str, int] = Field(default_factory=dict)

    @property
    def has_failed(self) -> bool:
        return self.conclusion in ("failure", "timed_out", "startup_failure")

    @property
    def has_passed(self) -> bool:
        return self.conclusion == "success"

    @property
    def has_broken_workflow(self) -> bool:
        return self.has_failed and self.jobs == ()


class Verdict(StrEnum):
    NEW = "new"
    BROKEN_ON_BASE = "broken_on_base"
    FLAKY = "flaky"
    INFRA = "infra"
    UNKNOWN = "unknown"


class RunCause(Model):
    cause: Cause
    jobs: tuple[JobRef, ...]
    step: str | None = None
    tests: tuple[str, ...] = ()  # the first few, when many failed together
    test_count: int = 0
    verdict: Verdict
    evidence: str  # why that verdict, in words; may quote strangers' text
    incident_id: str | None = None
    not_own: bool = False  # an unknown failure that the change under test cannot have caused


class RepeatedWarning(Model):
    message: str
    count: int


class RunSummary(Model):
    """An attempt with a failed job. Jobs that a re-run left alone keep their earlier result."""

    run: Run
    attempt: int
    finished: bool = False
    superseded: bool = False  # a later attempt has results
    tolerated: bool = False  # the run passed: its failed jobs have `continue-on-error`
    causes: tuple[RunCause, ...] = ()
    cancelled: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    consequences: tuple[str, ...] = ()  # failed only because another job did
    warnings: tuple[RepeatedWarning, ...] = ()


class PullState(Model):
    """A pull request's newest commit that ran, with each workflow's latest failing attempt on it."""

    number: int
    sha: str
    summaries: tuple[RunSummary, ...] = ()
    running: tuple[str, ...] = ()  # workflows that have not finished
    updated_at: datetime
