"""Creates an issue or a comment once, and keeps a comment's text up to date.

A `key` names one post for good: asking again returns the first. Whoever edits the body later need not keep
the marker.
"""

import secrets
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import cast

from whyred import markdown
from whyred.alerts.service.posting_once import CLOCK_SKEW, PostRecord, post_once
from whyred.hashing import short_hash
from whyred.model.base import Model
from whyred.ports.forge import Forge, Post
from whyred.ports.refusals import NotFound, RateLimited, Refused
from whyred.store import registry
from whyred.store.partitions import Store, padded


class Created(Model):
    number: int  # an issue's number, or a comment's id
    url: str


class Write(PostRecord):
    marker: str
    tried_at: datetime
    created: Created | None = None

    @property
    def is_answered(self) -> bool:
        return self.created is not None


class ShownComment(Model):
    id: int | None = None
    generation: int = 0  # rises when a person deletes the comment
    digest: str | None = None  # of its text; None while a write may or may not have got through


def create_issue_once(
    store: Store, forge: Forge, key: str, title: str, body: str, labels: Iterable[str] = ()
) -> Created:
    """If an earlier try got through, the issue holds that try's title and body."""
    return create_once(
        store,
        f"issue#{key}",
        body,
        send=lambda marked: forge.create_issue(title[: markdown.MAX_TITLE], marked, labels),
        recent=forge.recent_issue_posts,
    )


def create_comment_once(store: Store, forge: Forge, key: str, issue: int, body: str) -> Created:
    """On an issue or a pull request. If an earlier try got through, the comment holds that try's body."""
    return create_once(
        store,
        f"comment#{issue}#{key}",
        body,
        send=lambda marked: forge.create_comment(issue, marked),
        recent=lambda since: forge.comments(issue, since),
    )


def keep_pull_comment(store: Store, forge: Forge, pull: int, body: str, *, may_create: bool) -> None:
    """Make whyred's one comment on a pull request read `body`. Without `may_create`, only edit one."""
    comments, key, digest = (
        store.open(registry.PULL_COMMENTS, ShownComment),
        padded(pull),
        short_hash(body, 32),
    )
    earlier = comments.get(key)
    shown = earlier or ShownComment()
    # An interrupted call may have left a comment, which must be put right even if none is wanted now.
    in_doubt = earlier is not None and earlier.digest is None
    if shown.digest == digest or not (may_create or shown.id or in_doubt):
        return
    comments.put(key, shown.model_copy(update={"digest": None}))
    if shown.id is not None and not _edit_comment(forge, pull, shown.id, body, look_first=in_doubt):
        shown, in_doubt = ShownComment(generation=shown.generation + 1), False
        comments.put(key, shown if may_create else shown.model_copy(update={"digest": digest}))
        if not may_create:
            return
    if shown.id is None:
        created = create_comment_once(store, forge, f"verdicts#{shown.generation}", pull, body)
        shown = shown.model_copy(update={"id": created.number})
        if in_doubt:
            _edit_comment(forge, pull, created.number, body, look_first=True)
    comments.put(key, shown.model_copy(update={"digest": digest}))


def _edit_comment(forge: Forge, issue: int, comment_id: int, body: str, *, look_first: bool) -> bool:
    """Return False if the comment has been deleted."""
    if look_first:
        present = next((each for each in forge.comments(issue) if each.number == comment_id), None)
        if present is None:
            return False
        if present.body.partition(f"\n\n{markdown.MARKER}")[0] == body:
            return True
    try:
        forge.update_comment(comment_id, body)
    except NotFound:
        return False
    return True


def create_once(
    store: Store,
    key: str,
    body: str,
    *,
    send: Callable[[str], Post],
    recent: Callable[[datetime], Iterable[Post]],
) -> Created:
    """`send` posts the body with its marker, and `recent` lists the posts among which it would be."""

    def answered(intent: Write, post: Post) -> Write:
        return intent.model_copy(update={"created": Created(number=post.number, url=post.url)})

    def find(intent: Write) -> Write | None:
        post = _first_with(intent.marker, recent(intent.tried_at - CLOCK_SKEW))
        return answered(intent, post) if post else None

    # Random, so that no stranger can post the marker first and have their post taken for whyred's.
    marker = f"{markdown.MARKER}{secrets.token_hex(12)} -->"
    write = post_once(
        store.open(registry.FORGE_POSTS, Write),
        key,
        Write(marker=marker, tried_at=store.now()),
        find=find,
        send=lambda intent: answered(intent, send(f"{markdown.clamp(body)}\n\n{intent.marker}")),
        without_effect=(Refused, RateLimited),
    )
    return cast(Created, write.created)


def _first_with(marker: str, posts: Iterable[Post]) -> Post | None:
    """Others learn the marker only from whyred's post: a copy is later, or was edited in afterwards."""
    marked = [post for post in posts if marker in post.body]
    return min(marked, key=lambda post: (post.was_edited_by_person, post.number), default=None)
