"""The `Forge` port on GitHub."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

from whyred.adapters.github.messages import commit_of, issue_of
from whyred.adapters.github.payloads import Json, field
from whyred.adapters.github.repository import RepositoryApi
from whyred.messages.deliveries import IssuePayload
from whyred.ports.forge import ChangedFile, CommitChanges, Comparison, ListedCommit, Post, PullRequest
from whyred.ports.refusals import Refused


class GitHubForge:
    def __init__(self, api: Callable[[], RepositoryApi]) -> None:
        self._api = api

    def commits(self, ref: str, limit: int) -> list[ListedCommit]:
        listed = self._api().commits(ref, limit)
        return [ListedCommit(commit_of(commit), next(iter(_parents(commit)), None)) for commit in listed]

    def compare(self, base: str, head: str, limit: int) -> Comparison:
        answer = self._api().compare(base, head, limit)
        return Comparison(
            merge_base=answer["merge_base_commit"]["sha"],
            total=answer["total_commits"],
            commits=[commit_of(commit) for commit in answer["commits"]],
            files=_changed_files(answer),
        )

    def changes(self, sha: str) -> CommitChanges:
        commit = self._api().commit(sha)
        return CommitChanges(
            message=field(commit, "commit", "message") or "",
            author=field(commit, "author", "login"),
            parents=_parents(commit),
            files=_changed_files(commit),
        )

    def branch_head(self, name: str) -> str:
        return self._api().branch_head(name)

    def create_branch(self, name: str, sha: str) -> bool:
        try:
            self._api().create_branch(name, sha)
        except Refused as refusal:
            if refusal.status == 422 and "already exists" in str(refusal):
                return False
            raise
        return True

    def delete_branch(self, name: str) -> None:
        try:
            self._api().delete_branch(name)
        except Refused as refusal:
            if not (refusal.status == 404 or "does not exist" in str(refusal)):
                raise

    def file(self, path: str, ref: str | None = None) -> bytes | None:
        return self._api().file(path, ref)

    def paths(self, sha: str) -> list[str]:
        return [entry["path"] for entry in self._api().tree(sha) if entry.get("type") == "blob"]

    def pull(self, number: int) -> PullRequest:
        return _pull_request(self._api().pull(number))

    def pulls_for_head(self, owner: str, branch: str) -> list[PullRequest]:
        return [_pull_request(pull) for pull in self._api().pulls_for_head(owner, branch)]

    def pulls_for_commit(self, sha: str) -> list[PullRequest]:
        return [_pull_request(pull) for pull in self._api().pulls_for_commit(sha)]

    def revert_pull(self, number: int, title: str, body: str) -> Post:
        api = self._api()
        revert = api.revert_pull(api.pull(number)["node_id"], title, body)
        return Post(revert["number"], revert["url"], body, was_edited_by_person=False)

    def recent_pull_posts(self, since: datetime) -> list[Post]:
        return [_post(pull) for pull in self._api().pulls_updated_since(since)]

    def can_write(self, login: str) -> bool:
        return self._api().can_write(login)

    def issue(self, number: int) -> IssuePayload:
        return IssuePayload.model_validate(self._api().issue(number))

    def issues(self, *, state: str, since: datetime | None = None) -> Iterator[IssuePayload]:
        return map(issue_of, self._api().issues(state=state, since=since))

    def recent_issue_posts(self, since: datetime) -> list[Post]:
        return [_post(issue) for issue in self._api().issues(state="all", since=since)]

    def create_issue(self, title: str, body: str, labels: Iterable[str] = ()) -> Post:
        return _post(self._api().create_issue(title, body, labels))

    def update_issue(self, number: int, **fields: str) -> IssuePayload:
        return IssuePayload.model_validate(self._api().update_issue(number, **fields))

    def comments(self, number: int, since: datetime | None = None) -> list[Post]:
        return [_post(comment) for comment in self._api().comments(number, since)]

    def create_comment(self, number: int, body: str) -> Post:
        return _post(self._api().create_comment(number, body))

    def update_comment(self, comment_id: int, body: str) -> None:
        self._api().update_comment(comment_id, body)


def _changed_files(answer: Json) -> tuple[ChangedFile, ...]:
    return tuple(
        ChangedFile(
            path=file["filename"],
            status=file.get("status", "modified"),
            previous_path=file.get("previous_filename"),
            patch=file.get("patch") or "",
        )
        for file in answer.get("files") or ()
    )


def _parents(commit: Json) -> tuple[str, ...]:
    return tuple(parent["sha"] for parent in commit.get("parents") or ())


def _pull_request(pull: Json) -> PullRequest:
    return PullRequest(
        number=pull["number"],
        author=field(pull, "user", "login"),
        head_sha=field(pull, "head", "sha") or "",
        base_branch=field(pull, "base", "ref") or "",
        base_sha=field(pull, "base", "sha") or "",
        is_open=pull.get("state") == "open",
        is_merged=bool(pull.get("merged_at") or pull.get("merged")),
        merge_commit=pull.get("merge_commit_sha"),
    )


def _post(post: Json) -> Post:
    is_bot = field(post, "user", "type") == "Bot"
    return Post(
        number=int(post.get("number") or post["id"]),
        url=post.get("html_url", ""),
        body=post.get("body") or "",
        was_edited_by_person=not is_bot and post.get("updated_at") != post.get("created_at"),
    )
