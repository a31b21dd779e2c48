"""Slack's mrkdwn and Block Kit. Strangers' text stays text, and no message passes Slack's limits.

`escape`, `code`, `code_block`, `prose` and `link` take plain text and return mrkdwn.
The block builders take mrkdwn, apart from `header` and `button`.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from whyred.logs.redaction import plain_text
from whyred.wording import one_line

Block = dict[str, Any]

MAX_BLOCKS = 50
MAX_SECTION = 3000
MAX_FIELD = 2000
MAX_HEADER = 150
MAX_TEXT = 3000  # `chat.update` refuses a fallback text over 4,000
MAX_TOTAL = 11_000  # Slack documents no total, but has refused about 13,000

MAX_EXCERPT_LINE = 160  # not a limit of Slack's: longer lines wrap until the error is hard to find
_FENCE = "```"
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# Slack has no escape for a backtick, so one that would open or close code becomes a look-alike.
_BACKTICK = "\u02cb"
# Nor for these. They format only at the start of a word, which an invisible joiner moves.
_OPENS_FORMAT = re.compile(r"(?<![^\W_])(?=[*_~])")
_UNFINISHED = re.compile(r"<[^>]*$|&\w*$")


@dataclass(frozen=True)
class SlackMessage:
    text: str  # shown in notifications, and read by screen readers
    blocks: tuple[Block, ...] = ()


def escape(text: str, limit: int | None = None) -> str:
    """One line that can mention nobody, link nowhere and format nothing."""
    return _inert(one_line(text, limit))


def code(text: str, limit: int = 200) -> str:
    inner = one_line(text, limit).replace("`", _BACKTICK).translate(_ENTITIES)
    return f"`{inner}`" if inner else ""


def code_block(text: str, limit: int = 2000) -> str:
    inner = re.sub(r"`{3,}", lambda run: _BACKTICK * len(run[0]), plain_text(text, limit).strip("\n"))
    inner = re.sub(r"^(?=`)|(?<=`)\Z", " ", inner)  # or it would join the fence
    return f"{_FENCE}{inner.translate(_ENTITIES)}{_FENCE}" if inner.strip() else ""


def prose(text: str, limit: int | None = None) -> str:
    """A sentence of whyred's that quotes names in backticks: those become code, the rest is escaped."""
    parts = re.split(r"`([^`]+)`", one_line(text, limit))
    return "".join(code(part) if index % 2 else _inert(part) for index, part in enumerate(parts))


def link(url: str, label: str, limit: int = 200) -> str:
    shown = one_line(label, limit).replace("`", _BACKTICK).translate(_ENTITIES)
    if not url.startswith(("https://", "http://")):
        return shown
    return f"<{quote(url, safe=':/?#@!$&()*+,;=%~').replace('&', '&amp;')}|{shown}>"


def mention(slack_id: str) -> str:
    return f"<!subteam^{slack_id}>" if slack_id.startswith("S") else f"<@{slack_id}>"


def date(moment: datetime, pattern: str = "{date_short_pretty} at {time}") -> str:
    """Slack shows it in each reader's time zone, and keeps "today" and `{ago}` true without an edit."""
    return f"<!date^{int(moment.timestamp())}^{pattern}|{moment.astimezone(UTC):%d %b %H:%M} UTC>"


def clamp(markup: str, limit: int) -> str:
    """Cuts mrkdwn without leaving half a link, an entity or a code block."""
    if _length(markup) <= limit:
        return markup
    kept = _UNFINISHED.sub("", _head(markup, limit - 1 - len(_FENCE))).rstrip("`")
    if kept.count(_FENCE) % 2:
        return f"{kept}…{_FENCE}"
    return f"{kept}…`" if kept.count("`") % 2 else f"{kept}…"


def header(text: str) -> Block:
    return {"type": "header", "text": _plain(text, MAX_HEADER)}


def section(markup: str) -> Block:
    return {"type": "section", "text": _mrkdwn(markup, MAX_SECTION)}


def context(*markups: str) -> Block:
    return {"type": "context", "elements": [_mrkdwn(markup, MAX_FIELD) for markup in markups[:10]]}


def button(label: str, action_id: str, value: str, *, style: str | None = None) -> Block:
    element = {"type": "button", "text": _plain(label, 75), "action_id": action_id, "value": value[:2000]}
    return element | ({"style": style} if style else {})


def actions(buttons: Iterable[Block]) -> Block:
    return {"type": "actions", "elements": list(buttons)[:25]}


def fit(blocks: Iterable[Block]) -> list[Block]:
    """At most 50 blocks of a size that Slack takes. The longest sections shrink before any block is lost."""
    kept = list(blocks)
    if len(kept) > MAX_BLOCKS:
        kept = [*kept[: MAX_BLOCKS - 1], _left_out()]
    for limit in (2000, 1400, 1000, 700, 500):
        if _size(kept) <= MAX_TOTAL:
            return kept
        kept = [_shortened(block, limit) for block in kept]
    while _size(kept) > MAX_TOTAL:
        kept = [*kept[:-2], _left_out()]
    return kept


def message(text: str, blocks: Iterable[Block] = ()) -> SlackMessage:
    return SlackMessage(clamp(text, MAX_TEXT), tuple(fit(blocks)))


def _inert(text: str) -> str:
    return _OPENS_FORMAT.sub("\u2060", text).replace("`", _BACKTICK).translate(_ENTITIES)


def _mrkdwn(markup: str, limit: int) -> Block:
    # Without `verbatim`, Slack turns a bare @channel or address into a live one.
    return {"type": "mrkdwn", "text": clamp(markup, limit) or " ", "verbatim": True}


def _plain(text: str, limit: int) -> Block:
    line = one_line(text)
    line = line if _length(line) <= limit else _head(line, limit - 1) + "…"
    return {"type": "plain_text", "text": line or " ", "emoji": False}


def _shortened(block: Block, limit: int) -> Block:
    if block["type"] != "section" or block.get("text", {}).get("type") != "mrkdwn":
        return block
    return {**block, "text": _mrkdwn(block["text"]["text"], limit)}


def _left_out() -> Block:
    return context("The rest does not fit in a Slack message.")


def _size(blocks: list[Block]) -> int:
    return _length(json.dumps(blocks, ensure_ascii=False))


def _length(text: str) -> int:
    """In UTF-16 units, the larger of the two ways in which Slack might count."""
    return len(text.encode("utf-16-le", "replace")) // 2


def _head(text: str, length: int) -> str:
    return text.encode("utf-16-le", "replace")[: 2 * max(length, 0)].decode("utf-16-le", "ignore")
