"""The calls that whyred makes about one repository. Answers are GitHub's JSON, unchanged."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import chain, islice
from typing import Any
from urllib.parse import quote

from whyred.adapters.github.payloads import Json
from whyred.adapters.github.transport import Caller, Transport
from whyred.clock import timestamp
from whyred.ports.refusals import NotFound, Refused

PAGE_SIZE = 100
JOBS_PAGE_SIZE = 30  # from about 88 jobs on a page, GitHub answers 502 every time
RUN_LISTING_CAP = 1000  # a filtered listing ends here, whatever its `total_count` says
_REVERT = """mutation($input: RevertPullRequestInput!) {
  revertPullRequest(input: $input) { revertPullRequest { number url } }
}"""


class RepositoryApi:
    def __init__(self, transport: Transport, caller: Caller, full_name: str) -> None:
        self.full_name = full_name
        self._transport, self._caller, self._root = transport, caller, f"/repos/{full_name}"

    def info(self) -> Json:
        return self._call("GET", "")

    def run(self, run_id: int, attempt: int | None = None) -> Json:
        return self._call("GET", f"/actions/runs/{run_id}" + (f"/attempts/{attempt}" if attempt else ""))

    def runs(
        self,
        *,
        created_from: datetime,
        created_to: datetime | None = None,
        branch: str | None = None,
        status: str | None = None,
    ) -> Iterator[Json]:
        """The latest attempt of each run created in the span, ends included, newest first."""
        seen: set[int] = set()  # a run that starts while we page pushes another onto the next page
        spans = [(created_from, created_to)]
        while spans:
            start, end = spans.pop()
            created = f"{timestamp(start)}..{timestamp(end)}" if end else f">={timestamp(start)}"
            pages = self._pages(
                "/actions/runs", created=created, branch=branch, status=status, per_page=PAGE_SIZE
            )
            first = next(pages)
            seconds = int((end or self._transport.clock()).timestamp()) - int(start.timestamp())
            if first["total_count"] > RUN_LISTING_CAP and seconds > 0:
                middle = start + timedelta(seconds=seconds // 2)
                spans += [(start, middle), (middle + timedelta(seconds=1), end)]
                pages = iter(())  # the first page still counts: a caller may want no more than it
            for page in chain([first], pages):
                for run in page["workflow_runs"]:
                    if run["id"] not in seen:
                        seen.add(run["id"])
                        yield run

    def jobs(self, run_id: int, attempt: int) -> list[Json]:
        pages = self._pages(f"/actions/runs/{run_id}/attempts/{attempt}/jobs", per_page=JOBS_PAGE_SIZE)
        return [job for page in pages for job in page["jobs"]]

    def job(self, job_id: int) -> Json:
        return self._call("GET", f"/actions/jobs/{job_id}")

    def workflow(self, workflow_id: int) -> Json:
        return self._call("GET", f"/actions/workflows/{workflow_id}")

    def workflows(self) -> list[Json]:
        return list(self._items("/actions/workflows", "workflows"))

    def annotations(self, job_id: int, limit: int = PAGE_SIZE) -> list[Json]:
        return self._first(limit, f"/check-runs/{job_id}/annotations")

    def log(self, job_id: int) -> Iterator[bytes]:
        """Raises NotFound or Gone at the call; reading raises TryLater if the body is cut short."""
        return self._transport.download(self._caller, f"{self._root}/actions/jobs/{job_id}/logs")

    def artifacts(self, run_id: int) -> list[Json]:
        return list(self._items(f"/actions/runs/{run_id}/artifacts", "artifacts"))

    def artifact_zip(self, artifact_id: int) -> Iterator[bytes]:
        return self._transport.download(self._caller, f"{self._root}/actions/artifacts/{artifact_id}/zip")

    def rerun_failed_jobs(self, run_id: int) -> None:
        self._call("POST", f"/actions/runs/{run_id}/rerun-failed-jobs")

    def rerun_job(self, job_id: int) -> None:
        self._call("POST", f"/actions/jobs/{job_id}/rerun")

    def dispatch(self, workflow_id: int, branch: str) -> Json:
        """Older Enterprise servers answer with an empty body."""
        body = {"ref": branch, "return_run_details": True}
        return self._call("POST", f"/actions/workflows/{workflow_id}/dispatches", body)

    def create_branch(self, name: str, sha: str) -> None:
        self._call("POST", "/git/refs", {"ref": f"refs/heads/{name}", "sha": sha})

    def delete_branch(self, name: str) -> None:
        self._call("DELETE", f"/git/refs/heads/{_ref(name)}")

    def tree(self, sha: str) -> list[Json]:
        """Every file and folder of a commit, up to GitHub's limit of 100,000."""
        entries: list[Json] = next(self._pages(f"/git/trees/{_ref(sha)}", recursive=1))["tree"]
        return entries

    def commit(self, sha: str) -> Json:
        """With all the files that GitHub will list, which is 3,000."""
        commit, *later_pages = _of_known_commit(self._pages(f"/commits/{_ref(sha)}"))
        for page in later_pages:
            commit["files"] += page["files"]
        return commit

    def commits(self, ref: str, limit: int) -> list[Json]:
        """`ref` and its ancestors, newest first, without their files."""
        return self._first(limit, "/commits", sha=ref)

    def compare(self, base: str, head: str, limit: int = 250) -> Json:
        """`commits` holds the oldest `limit` of `total_commits`, oldest first."""
        pages = self._pages(f"/compare/{_ref(base)}...{_ref(head)}", per_page=_page_size(limit))
        comparison: Json = next(pages)
        commits = chain(comparison["commits"], (commit for page in pages for commit in page["commits"]))
        return {**comparison, "commits": list(islice(commits, limit))}

    def branch_head(self, name: str) -> str:
        return str(self._call("GET", f"/branches/{_ref(name)}")["commit"]["sha"])

    def file(self, path: str, ref: str | None = None) -> bytes | None:
        """A file at `ref` or on the default branch; None if there is none at that path."""
        url = f"{self._transport.api_url}{self._root}/contents/{_ref(path.lstrip('/'))}"
        url += f"?ref={quote(ref, safe='')}" if ref else ""
        try:
            response = self._transport.request(
                self._caller, "GET", url, accept="application/vnd.github.raw+json"
            )
        except NotFound:
            return None
        is_folder = response.headers.get("content-type", "").startswith("application/json")
        return None if is_folder else response.data

    def pull(self, number: int) -> Json:
        return self._call("GET", f"/pulls/{number}")

    def pulls_for_head(self, owner: str, branch: str) -> list[Json]:
        """Open and closed ones, newest first: a run can end after its pull request was merged."""
        return self._first(PAGE_SIZE, "/pulls", head=f"{owner}:{branch}", state="all")

    def pulls_for_commit(self, sha: str) -> list[Json]:
        return _of_known_commit(self._items(f"/commits/{_ref(sha)}/pulls"))

    def pulls_updated_since(self, since: datetime) -> list[Json]:
        listed = self._items("/issues", state="all", since=timestamp(since))
        return [entry for entry in listed if "pull_request" in entry]

    def revert_pull(self, node_id: str, title: str, body: str) -> Json:
        """Open a draft that reverts the pull request, and return its `number` and `url`."""
        wanted = {"pullRequestId": node_id, "title": title, "body": body, "draft": True}
        answer = self._transport.graphql(self._caller, _REVERT, {"input": wanted})
        revert: Json = answer["revertPullRequest"]["revertPullRequest"]
        return revert

    def can_write(self, login: str) -> bool:
        try:
            answer = self._call("GET", f"/collaborators/{quote(login, safe='')}/permission")
        except NotFound:
            return False
        return answer["permission"] in ("admin", "write")  # maintainers are reported as `write`

    def issue(self, number: int) -> Json:
        return self._call("GET", f"/issues/{number}")

    def issues(self, *, state: str, since: datetime | None = None) -> Iterator[Json]:
        """Newest first, without pull requests. `since` is about the last update."""
        listed = self._items("/issues", state=state, since=timestamp(since) if since else None)
        return (issue for issue in listed if "pull_request" not in issue)

    def create_issue(self, title: str, body: str, labels: Iterable[str] = ()) -> Json:
        names = list(labels)
        return self._call(
            "POST", "/issues", {"title": title, "body": body} | ({"labels": names} if names else {})
        )

    def update_issue(self, number: int, **fields: Any) -> Json:
        return self._call("PATCH", f"/issues/{number}", fields)

    def comments(self, number: int, since: datetime | None = None) -> list[Json]:
        """Of an issue or pull request, oldest first."""
        return list(self._items(f"/issues/{number}/comments", since=timestamp(since) if since else None))

    def create_comment(self, number: int, body: str) -> Json:
        return self._call("POST", f"/issues/{number}/comments", {"body": body})

    def update_comment(self, comment_id: int, body: str) -> Json:
        return self._call("PATCH", f"/issues/comments/{comment_id}", {"body": body})

    def _call(self, method: str, path: str, body: Json | None = None) -> Json:
        answer: Json = self._transport.call(self._caller, method, self._root + path, body)
        return answer

    def _pages(self, path: str, **query: str | int | None) -> Iterator[Any]:
        return self._transport.pages(self._caller, self._root + path, query)

    def _items(self, path: str, key: str | None = None, **query: str | None) -> Iterator[Json]:
        for page in self._pages(path, **query, per_page=PAGE_SIZE):
            yield from page[key] if key else page

    def _first(self, limit: int, path: str, **query: str) -> list[Json]:
        return list(
            islice(chain.from_iterable(self._pages(path, **query, per_page=_page_size(limit))), limit)
        )


def _page_size(limit: int) -> int:
    return max(1, min(limit, PAGE_SIZE))


def _ref(name: str) -> str:
    if {"", ".", ".."} & set(name.split("/")):  # these would lead to another route
        raise NotFound(f"No branch, commit or file can be called {name!r}")
    return quote(name, safe="/:")


def _of_known_commit(answers: Iterable[Json]) -> list[Json]:
    try:
        return list(answers)
    except Refused as error:
        if error.status == 422:  # GitHub's status for a commit that it does not have
            raise NotFound(str(error), error.status) from error
        raise
