"""Creates an issue or a comment exactly once, although GitHub has no idempotency key.

The intent is recorded before the call and the answer after it. An intent with no answer means that the
call may have got through, so the post is looked for by its marker before it is sent again. A `key` names
one post for good: asking again returns the first. Whoever edits the body later need not keep the marker.
"""

import secrets
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from whyred import markdown
from whyred.model.base import Model
from whyred.ports.forge import Forge, Post
from whyred.ports.refusals import RateLimited, Refused
from whyred.store import registry
from whyred.store.partitions import Store

_CLOCK_SKEW = timedelta(minutes=5)


class Created(Model):
    number: int  # an issue's number, or a comment's id
    url: str


class Write(Model):
    marker: str
    tried_at: datetime
    created: Created | None = None


def create_issue_once(
    store: Store, forge: Forge, key: str, title: str, body: str, labels: Iterable[str] = ()
) -> Created:
    """If an earlier try got through, the issue holds that try's title and body."""
    return _create_once(
        store,
        f"issue#{key}",
        body,
        send=lambda marked: forge.create_issue(title[: markdown.MAX_TITLE], marked, labels),
        recent=forge.recent_issue_posts,
    )


def create_comment_once(store: Store, forge: Forge, key: str, issue: int, body: str) -> Created:
    """On an issue or a pull request. If an earlier try got through, the comment holds that try's body."""
    return _create_once(
        store,
        f"comment#{issue}#{key}",
        body,
        send=lambda marked: forge.create_comment(issue, marked),
        recent=lambda since: forge.comments(issue, since),
    )


def _create_once(
    store: Store,
    key: str,
    body: str,
    *,
    send: Callable[[str], Post],
    recent: Callable[[datetime], Iterable[Post]],
) -> Created:
    writes = store.open(registry.FORGE_POSTS, Write)
    earlier = writes.get(key)
    if earlier and earlier.created:
        return earlier.created
    # Random, so that no stranger can post the marker first and have their post taken for whyred's.
    write = earlier or Write(marker=f"{markdown.MARKER}{secrets.token_hex(12)} -->", tried_at=store.now())
    post = _first_with(write.marker, recent(write.tried_at - _CLOCK_SKEW)) if earlier else None
    if post is None:
        writes.put(key, write)
        try:
            post = send(f"{markdown.clamp(body)}\n\n{write.marker}")
        except (Refused, RateLimited):
            if not earlier:  # certainly not created, so the next try need not search
                writes.delete(key)
            raise
    created = Created(number=post.number, url=post.url)
    writes.put(key, write.model_copy(update={"created": created}))
    return created


def _first_with(marker: str, posts: Iterable[Post]) -> Post | None:
    """Others learn the marker only from whyred's post: a copy is later, or was edited in afterwards."""
    marked = [post for post in posts if marker in post.body]
    return min(marked, key=lambda post: (post.was_edited_by_person, post.number), default=None)
