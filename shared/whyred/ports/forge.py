"""Where one repository's code lives: its commits, pull requests and issues.

Every call may raise `TryLater` in an outage, and `Refused` when it is declined for good.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple, Protocol

from whyred.messages.deliveries import IssuePayload
from whyred.model.repository import Commit


class ListedCommit(NamedTuple):
    commit: Commit
    first_parent: str | None


class ChangedFile(NamedTuple):
    path: str
    status: str  # "added", "modified", "removed", "renamed" and so on
    previous_path: str | None
    patch: str  # empty for a binary or very large file


class Comparison(NamedTuple):
    merge_base: str
    total: int  # commits that the head has and the base lacks
    commits: list[Commit]  # the oldest of those, oldest first
    files: tuple[ChangedFile, ...] = ()  # what they change together, not redacted; at most 300


class CommitChanges(NamedTuple):
    """The message and the patches are not redacted."""

    message: str
    author: str | None  # a login
    parents: tuple[str, ...]
    files: tuple[ChangedFile, ...]


class PullRequest(NamedTuple):
    number: int
    author: str | None
    head_sha: str
    base_branch: str
    base_sha: str
    is_open: bool
    is_merged: bool
    merge_commit: str | None


class Post(NamedTuple):
    """An issue's body or a comment."""

    number: int  # an issue's number, or a comment's id
    url: str
    body: str
    was_edited_by_person: bool


class Forge(Protocol):
    def commits(self, ref: str, limit: int) -> list[ListedCommit]:
        """Return `ref` and its ancestors, newest first."""

    def compare(self, base: str, head: str, limit: int) -> Comparison: ...

    def changes(self, sha: str) -> CommitChanges: ...

    def branch_head(self, name: str) -> str: ...

    def create_branch(self, name: str, sha: str) -> bool:
        """Return False if the branch exists already."""

    def delete_branch(self, name: str) -> None:
        """Deleting a branch that does not exist is no error."""

    def file(self, path: str, ref: str | None = None) -> bytes | None:
        """Return a file at `ref`, by default on the default branch, or None if there is none."""

    def paths(self, sha: str) -> list[str]:
        """Return the paths of the commit's files. A very large tree is listed only in part."""

    def pull(self, number: int) -> PullRequest: ...

    def pulls_for_head(self, owner: str, branch: str) -> list[PullRequest]:
        """Return open and closed pull requests from that branch, newest first."""

    def pulls_for_commit(self, sha: str) -> list[PullRequest]: ...

    def revert_pull(self, number: int, title: str, body: str) -> Post:
        """Open a draft pull request that reverts a merged one. A conflict raises `Refused`."""

    def recent_pull_posts(self, since: datetime) -> list[Post]:
        """Return the bodies of the pull requests that were updated since then."""

    def can_write(self, login: str) -> bool: ...

    def issue(self, number: int) -> IssuePayload:
        """Return the issue as written, not redacted. A transferred issue comes back with its new number."""

    def issues(self, *, state: str, since: datetime | None = None) -> Iterator[IssuePayload]:
        """Yield the issues that were updated since then, newest first, redacted."""

    def recent_issue_posts(self, since: datetime) -> list[Post]:
        """Return the bodies of the issues that were updated since then."""

    def create_issue(self, title: str, body: str, labels: Iterable[str] = ()) -> Post: ...

    def update_issue(self, number: int, **fields: str) -> IssuePayload:
        """Set any of `title`, `body`, `state` and `state_reason`."""

    def comments(self, number: int, since: datetime | None = None) -> list[Post]:
        """Return an issue's or a pull request's comments, oldest first."""

    def create_comment(self, number: int, body: str) -> Post: ...

    def update_comment(self, comment_id: int, body: str) -> None: ...
