"""A repository, its watched branches and their commits."""

from datetime import datetime
from urllib.parse import quote

from whyred.model.base import Model


class Repository(Model):
    name: str  # "owner/name"
    default_branch: str
    url: str
    installation_id: int | None = None
    id: int | None = None  # stays the same when it is renamed
    stored_as: str | None = None  # the key of its history, where that is not its present name

    @property
    def key(self) -> str:
        """What its items, logs and queue groups are stored under, whatever it is renamed to."""
        return self.stored_as or self.name.lower()

    @property
    def names(self) -> tuple[str, ...]:
        """Its name, and its first one if it was renamed: the configuration may still use that."""
        return (self.name, self.stored_as) if self.stored_as else (self.name,)

    def job_url(self, run_id: int, job_id: int) -> str:
        """A broken workflow file has no job: its id is 0."""
        return self.run_url(run_id) + (f"/job/{job_id}" if job_id else "")

    def run_url(self, run_id: int) -> str:
        return f"{self.url}/actions/runs/{run_id}"

    def commit_url(self, sha: str) -> str:
        return f"{self.url}/commit/{sha}"

    def compare_url(self, base: str, head: str) -> str:
        return f"{self.url}/compare/{base}...{head}"

    def pull_url(self, number: int) -> str:
        return f"{self.url}/pull/{number}"

    def incident_url(self, dashboard_url: str, incident_id: str) -> str:
        return dashboard_url + quote(f"/r/{self.name}/incidents/{incident_id}")


class Served(Model):
    """A repository that whyred has heard from."""

    repository: Repository
    last_event_at: datetime


class Commit(Model):
    sha: str
    title: str = ""
    author: str | None = None  # a login where GitHub knows one, else a name


class PlacedCommit(Commit):
    branch: str
    seq: int | None  # rises along the branch and is never reused; None: not in its history
    dropped_seq: int | None = None  # taken again if a force push is undone
    may_follow_gap: bool = False  # GitHub did not say what its parent is, so commits before it may be missing


class WaitingCommit(Model):
    """A commit that a push or a run has named, while GitHub does not say where it belongs."""

    sha: str
    at: datetime  # when it was pushed, as far as that is known
    waiting_since: datetime
    before: str | None = None  # the branch's head before its push
    commits: tuple[Commit, ...] = ()  # of its push, oldest first
    forced: bool = False


class Branch(Model):
    name: str
    head: str
    head_seq: int
    last_seq: int  # the highest ever given out; above `head_seq` after a force push backwards
    dropped: tuple[tuple[int, int], ...] = ()  # ranges of `seq` that force pushes took out
    wide_breaks: tuple[int, ...] = ()  # `seq` of commits that broke many jobs in many ways at once

    def holds(self, seq: int) -> bool:
        return not any(first <= seq <= last for first, last in self.dropped)

    def distance_to_head(self, seq: int) -> int:
        holes = sum(last - first + 1 for first, last in self.dropped if seq < first <= self.head_seq)
        return self.head_seq - seq - holes
