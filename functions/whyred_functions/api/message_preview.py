"""The Slack messages that a replay would have sent, kept for the dashboard to show.

Block Kit is parsed into spans, which a template escapes like any other text.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from whyred.clock import Clock
from whyred.model.base import Model
from whyred.ports.storage import Table
from whyred.store import registry
from whyred.store.partitions import open_partition, padded

PAGE = 20

_MARKUP = re.compile(
    r"\n?```(?P<pre>.+?)```\n?|(?:^|\n)> ?(?P<quote>[^\n]+)(?:\n(?!>))?"
    r"|`(?P<code>[^`\n]+)`|<(?P<target>[^<>|\n]+)(?:\|(?P<label>[^<>\n]*))?>"
    # The joiner is how whyred keeps a stranger's star or underscore from formatting.
    r"|(?<![\w\u2060])(?P<sign>[*_~])(?P<inner>(?:`[^`\n]+`|<[^<>\n]+>|[^\n`<])+?)"
    r"(?<![ \u2060])(?P=sign)(?!\w)",
    re.DOTALL,
)
_STYLES = {"*": "bold", "_": "italic", "~": "struck"}


class PreviewedPost(Model):
    at: datetime
    text: str = ""
    blocks: tuple[dict[str, Any], ...] = ()
    broadcast: bool = False  # a reply that the channel sees too


class Thread(Model):
    channel: str
    first: PreviewedPost
    edits: int = 0
    edited: PreviewedPost | None = None  # as the last edit left it
    replies: tuple[PreviewedPost, ...] = ()


class _Size(Model):
    threads: int


class TextRun(NamedTuple):
    kind: str  # text, code, pre, quote, link, mention, bold, italic or struck
    text: str = ""
    url: str = ""
    inner: tuple["TextRun", ...] = ()


class Preview:
    """Only a replay writes it, so a deployed dashboard has no such page."""

    def __init__(self, table: Table, clock: Clock) -> None:
        self._threads = open_partition(table, clock, registry.SLACK_PREVIEW, Thread)
        self._size = open_partition(table, clock, registry.SLACK_PREVIEW_SIZE, _Size)

    def keep(self, threads: Sequence[Thread]) -> None:
        for index, thread in enumerate(threads):
            self._threads.put(padded(index), thread)
        self._size.put("all", _Size(threads=len(threads)))

    def total(self) -> int | None:
        size = self._size.get("all")
        return size.threads if size else None

    def page(self, offset: int) -> list[Thread]:
        """Newest first."""
        last = (self.total() or 0) - 1 - offset
        return self._threads.query(last=padded(last), descending=True, limit=PAGE) if last >= 0 else []


def spans(mrkdwn: str) -> Iterator[TextRun]:
    end = 0
    for found in _MARKUP.finditer(mrkdwn):
        if found.start() > end:
            yield TextRun("text", _unescaped(mrkdwn[end : found.start()]))
        end = found.end()
        if found["sign"]:
            yield TextRun(_STYLES[found["sign"]], inner=tuple(spans(found["inner"])))
        elif found["quote"]:
            yield TextRun("quote", inner=tuple(spans(found["quote"].lstrip("> "))))
        elif found["target"]:
            yield _reference(_unescaped(found["target"]), _unescaped(found["label"] or ""))
        else:
            yield TextRun("pre" if found["pre"] else "code", _unescaped(found["pre"] or found["code"]))
    if end < len(mrkdwn):
        yield TextRun("text", _unescaped(mrkdwn[end:]))


def _reference(target: str, label: str) -> TextRun:
    if target.startswith(("https://", "http://")):
        return TextRun("link", label or target, target)
    if target.startswith(("@", "!")) and not target.startswith("!date^"):
        return TextRun("mention", label or "@" + target[1:].removeprefix("subteam^"))
    return TextRun("text", label or target)


def _unescaped(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
