"""Shows Slack messages in a terminal, much as Slack would show them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.panel import Panel
from rich.text import Text

from whyred.redaction import plain_text
from whyred.wording import duration, plural

Json = Mapping[str, Any]

_TOKEN = re.compile(
    r"```(?P<block>.*?)```|`(?P<code>[^`\n]+)`|<(?P<target>[^<>|]+)(?:\|(?P<label>[^<>]*))?>"
    r"|(?<![^\s>(])\*(?P<bold>[^*\n]+)\*|^(?P<quote>>)",
    re.DOTALL | re.MULTILINE,
)
_COLOURS = {"🔴": "red", "🟡": "yellow", "✅": "green"}
_SETTLING = timedelta(minutes=10)


def mrkdwn_text(markup: str, now: datetime, style: str = "") -> Text:
    text, done = Text(style=style), 0
    for token in _TOKEN.finditer(markup):
        text.append(_plain(markup[done : token.start()]))
        done = token.end()
        if token["block"] is not None:
            text.append("\n".join(f"  {line}" for line in _plain(token["block"]).split("\n")), "yellow")
        elif token["code"]:
            text.append(_plain(token["code"]), "cyan")
        elif token["bold"]:
            text.append_text(mrkdwn_text(token["bold"], now, "bold"))
        elif token["quote"]:
            text.append("▎ ", "dim")
        else:
            text.append(*_reference(token["target"], token["label"], now))
    text.append(_plain(markup[done:]))
    return text


def message_lines(message: Json, now: datetime) -> Iterator[Text]:
    """One entry for each block."""
    if not message.get("blocks"):
        yield mrkdwn_text(message.get("text", ""), now)
    for block in message.get("blocks") or ():
        if block["type"] == "header":
            yield _element(block["text"], now, "bold")
        elif block["type"] == "section":
            parts = [*([block["text"]] if "text" in block else []), *block.get("fields", ())]
            yield Text("\n").join(_element(part, now) for part in parts)
        elif block["type"] == "context":
            yield Text("  ").join(_element(part, now, "dim") for part in block["elements"])
        elif block["type"] == "actions":
            labels = (Text.assemble("[", _element(part["text"], now), "]") for part in block["elements"])
            yield Text(" ", style="dim").join(labels)


def conversation(message: Json, writes: Sequence[Json]) -> RenderableType:
    """A stand-in's message as it read soon after it was posted, then its thread and what became of it."""
    posted = datetime.fromisoformat(message["at"])
    versions = [write for write in writes if _is_version_of(write["body"], message)]
    early = [write for write in versions if datetime.fromisoformat(write["at"]) - posted <= _SETTLING]
    shown, at = (early[-1]["body"], datetime.fromisoformat(early[-1]["at"])) if early else (message, posted)
    after = [_reply(reply) for reply in message.get("replies", ())]
    if shown["text"] != message["text"]:
        lead = f"Edited in place {plural(len(versions) - len(early), 'time')}, and now headed "
        after.append(Text.assemble((lead, "dim"), next(message_lines(message, at))))
    panel = Panel(
        Group(*message_lines(shown, at)),
        title=Text(f"#{_plain(message['channel_name'])}  {posted:%a %H:%M}"),
        title_align="left",
        border_style=_COLOURS.get(shown["text"][:1], "dim"),
    )
    return Group(panel, *(Padding(line, (0, 0, 0, 3), expand=False) for line in after))


def _is_version_of(body: Json, message: Json) -> bool:
    return bool(message.get("metadata")) and body.get("metadata") == message["metadata"]


def _reply(reply: Json) -> Text:
    at = datetime.fromisoformat(reply["at"])
    where = ", also sent to the channel" if reply.get("reply_broadcast") else ""
    return Text.assemble((f"↳ {at:%H:%M}{where}  ", "dim"), Text("\n").join(message_lines(reply, at)))


def _element(element: Json, now: datetime, style: str = "") -> Text:
    if element.get("type") == "mrkdwn":
        return mrkdwn_text(element["text"], now, style)
    return Text(plain_text(element.get("text", "")), style=style)


def _reference(target: str, label: str | None, now: datetime) -> tuple[str, str]:
    if date := re.fullmatch(r"!date\^(\d{1,11})\^(.*)", target):
        moment = datetime.fromtimestamp(int(date[1]), UTC)
        day = "today" if moment.date() == now.date() else f"{moment:%d %b}"
        words = {"date_short_pretty": day, "time": f"{moment:%H:%M}", "ago": f"{duration(now - moment)} ago"}
        return _plain(re.sub(r"\{(\w+)\}", lambda token: words.get(token[1], day), date[2])), ""
    if target.startswith(("@", "!")):
        return "@" + _plain(label or target[1:].removeprefix("subteam^")), "magenta"
    return _plain(label or target), "blue underline"


def _plain(escaped: str) -> str:
    text = escaped.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return plain_text(text.replace("\u2060", ""))
