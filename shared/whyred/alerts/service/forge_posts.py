"""Creates an issue or a comment exactly once, although GitHub has no idempotency key.

The intent is recorded before the call and the answer after it. An intent with no answer means that the
call may have got through, so the post is looked for by its marker before it is sent again. A `key` names
one post for good: asking again returns the first. Whoever edits the body later need not keep the marker.
"""

import secrets
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from whyred import markdown
from whyred.adapters.github.payloads import Json
from whyred.model.base import Model
from whyred.pipeline.workspace import Workspace
from whyred.ports.refusals import RateLimited, Refused
from whyred.store.partitions import KEEP_INCIDENTS

_CLOCK_SKEW = timedelta(minutes=5)


class Created(Model):
    number: int  # an issue's number, or a comment's id
    url: str


class Write(Model):
    marker: str
    tried_at: datetime
    created: Created | None = None


def create_issue_once(
    workspace: Workspace, key: str, title: str, body: str, labels: Iterable[str] = ()
) -> Created:
    """If an earlier try got through, the issue holds that try's title and body."""
    github = workspace.github
    return _create_once(
        workspace,
        f"issue#{key}",
        body,
        send=lambda marked: github.create_issue(title[: markdown.MAX_TITLE], marked, labels),
        recent=lambda since: github.issues(state="all", since=since),
    )


def create_comment_once(workspace: Workspace, key: str, issue: int, body: str) -> Created:
    """On an issue or a pull request. If an earlier try got through, the comment holds that try's body."""
    github = workspace.github
    return _create_once(
        workspace,
        f"comment#{issue}#{key}",
        body,
        send=lambda marked: github.create_comment(issue, marked),
        recent=lambda since: github.comments(issue, since),
    )


def _create_once(
    workspace: Workspace,
    key: str,
    body: str,
    *,
    send: Callable[[str], Json],
    recent: Callable[[datetime], Iterable[Json]],
) -> Created:
    writes = workspace.store.collection(Write, "github-writes", keep=KEEP_INCIDENTS)
    earlier = writes.get(key)
    if earlier and earlier.created:
        return earlier.created
    # Random, so that no stranger can post the marker first and have their post taken for whyred's.
    write = earlier or Write(marker=f"{markdown.MARKER}{secrets.token_hex(12)} -->", tried_at=workspace.now())
    post = _first_with(write.marker, recent(write.tried_at - _CLOCK_SKEW)) if earlier else None
    if post is None:
        writes.put(key, write)
        try:
            post = send(f"{markdown.clamp(body)}\n\n{write.marker}")
        except (Refused, RateLimited):
            if not earlier:  # certainly not created, so the next try need not search
                writes.delete(key)
            raise
    created = Created(number=_number(post), url=post.get("html_url", ""))
    writes.put(key, write.model_copy(update={"created": created}))
    return created


def _first_with(marker: str, posts: Iterable[Json]) -> Json | None:
    """Others learn the marker only from whyred's post: a copy is later, or was edited in afterwards."""
    marked = [post for post in posts if marker in (post.get("body") or "")]
    return min(marked, key=lambda post: (_was_edited_by_person(post), _number(post)), default=None)


def _number(post: Json) -> int:
    return int(post.get("number") or post["id"])


def _was_edited_by_person(post: Json) -> bool:
    is_bot = (post.get("user") or {}).get("type") == "Bot"
    return not is_bot and post.get("updated_at") != post.get("created_at")
