"""What `intake` and `reconcile` hand to `download`, and the runs, jobs and issues that the ports give.

The fields keep GitHub's names, and its statuses as plain strings, since it adds new ones. Other code asks
the properties, so that those words stay in this file.
"""

import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, AwareDatetime

from whyred.messages.base import Message
from whyred.model.base import Model
from whyred.model.outcome import Outcome
from whyred.model.repository import Commit

if TYPE_CHECKING:  # imported where they are used, since building them would slow `intake`'s cold start
    from whyred.model.run import ListedJob, Pull


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        raise ValueError("the time is out of range") from None


Moment = Annotated[AwareDatetime, AfterValidator(_in_utc)]

FAILED = ("failure", "timed_out")  # conclusions of a job
MERGE_QUEUE = re.compile(r"gh-readonly-queue/(?P<base>.+)/pr-(?P<number>[0-9]+)-(?P<sha>[0-9a-f]+)")
_HOSTED_RUNNER = re.compile(r"GitHub Actions \d+|Hosted Agent")
_BRANCH_EVENTS = ("push", "schedule", "workflow_dispatch")
_OUTCOMES = {
    "success": Outcome.PASSED,
    **dict.fromkeys(FAILED, Outcome.FAILED),
    "cancelled": Outcome.CANCELLED,
}


class StepPayload(Model):
    name: str
    conclusion: str | None = None
    started_at: Moment | None = None
    completed_at: Moment | None = None

    @property
    def outcome(self) -> Outcome:
        return _OUTCOMES.get(self.conclusion or "", Outcome.SKIPPED)


class JobPayload(Model):
    id: int
    run_id: int
    run_attempt: int = 1
    name: str
    status: str = "completed"
    conclusion: str | None = None
    created_at: Moment | None = None
    started_at: Moment | None = None
    completed_at: Moment | None = None
    labels: tuple[str, ...] = ()
    runner_id: int | None = None
    runner_name: str | None = None
    steps: tuple[StepPayload, ...] = ()

    @property
    def is_finished(self) -> bool:
        return self.status == "completed"

    @property
    def outcome(self) -> Outcome:
        return _OUTCOMES.get(self.conclusion or "", Outcome.SKIPPED)

    @property
    def is_waiting_for_runner(self) -> bool:
        """Not for an approval or a concurrency group, which have statuses of their own."""
        return self.status == "queued" and bool(self.labels)

    @property
    def machine(self) -> str | None:
        """The runner's name, unless it is one of GitHub's own: those take one job each."""
        is_hosted = self.runner_name is None or _HOSTED_RUNNER.fullmatch(self.runner_name)
        return None if is_hosted else self.runner_name or None

    @property
    def has_timed_out(self) -> bool:
        """Most timeouts are reported as cancellations instead."""
        return self.conclusion == "timed_out"

    @property
    def listed(self) -> "ListedJob":
        from whyred.model.run import ListedJob

        has_run = self.conclusion not in ("skipped", "cancelled")
        return ListedJob(name=self.name, ran=has_run, failed=self.outcome is Outcome.FAILED)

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
    id: int | None = None
    full_name: str | None = None


class PullSide(Model):
    ref: str
    sha: str
    repo: RepositoryName | None = None


class User(Model):
    login: str
    type: str = "User"


class PullPayload(Model):
    number: int
    user: User | None = None  # a run's list leaves it out
    head: PullSide
    base: PullSide

    def as_pull(self) -> "Pull":
        from whyred.model.run import Pull

        author = self.user.login if self.user else None
        return Pull(number=self.number, base_branch=self.base.ref, base_sha=self.base.sha, author=author)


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
    repository: RepositoryName | None = None
    head_repository: RepositoryName | None = None
    pull_requests: tuple[PullPayload | None, ...] | None = None
    created_at: Moment
    run_started_at: Moment | None = None  # of this attempt
    updated_at: Moment

    @property
    def is_finished(self) -> bool:
        return self.status == "completed"

    @property
    def is_running(self) -> bool:
        return self.status == "in_progress"

    @property
    def was_skipped(self) -> bool:
        return self.conclusion == "skipped"

    @property
    def was_dispatched(self) -> bool:
        return self.event == "workflow_dispatch"

    @property
    def tests_a_pull(self) -> bool:
        return self.event.startswith("pull_request")

    @property
    def tests_a_branch(self) -> bool:
        """Whether it runs on a branch as it is, and not on a change proposed for it."""
        return self.event in _BRANCH_EVENTS and self.head_branch is not None and self.queued_pull is None

    @property
    def head_owner(self) -> str | None:
        source = self.head_repository.full_name if self.head_repository else None
        return source.partition("/")[0] if source else None

    def is_from_fork(self, repository: str) -> bool:
        """A deleted fork leaves no name behind."""
        source = self.head_repository.full_name if self.head_repository else None
        repository = (self.repository and self.repository.full_name) or repository  # as named at the time
        return source.lower() != repository.lower() if source else self.tests_a_pull

    @property
    def queued_pull(self) -> "Pull | None":
        """The pull request whose merge queue entry it tests."""
        from whyred.model.run import Pull

        if entry := MERGE_QUEUE.fullmatch(self.head_branch or ""):
            return Pull(number=int(entry["number"]), base_branch=entry["base"], base_sha=entry["sha"])
        return None

    @property
    def listed_pulls(self) -> "list[tuple[Pull, str]]":
        """The open pull requests from its branch, each with its head commit."""
        if not self.tests_a_pull and self.event != "push":
            return []
        # It also lists other repositories' pull requests from this branch, as when a fork updates itself.
        own = self.repository and self.repository.id
        return [
            (pull.as_pull(), pull.head.sha)
            for pull in self.pull_requests or ()
            if pull and (not own or not pull.base.repo or pull.base.repo.id in (own, None))
        ]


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
