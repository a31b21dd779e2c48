"""Shows Slack messages in a terminal, much as Slack would show them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.panel import Panel
from rich.text import Text

from whyred.logs.redaction import plain_text
from whyred.wording import duration, plural
from whyred_functions.api.message_preview import TextRun, spans

Json = Mapping[str, Any]

_DATE = re.compile(r"<!date\^(\d{1,11})\^([^<>|]*)\|[^<>]*>")
_STYLES = {"code": "cyan", "link": "blue underline", "mention": "magenta", "struck": "strike", "text": ""}
_COLOURS = {"🔴": "red", "🟡": "yellow", "✅": "green"}
_SETTLING = timedelta(minutes=10)


def mrkdwn_text(markup: str, now: datetime, style: str = "") -> Text:
    markup = _DATE.sub(lambda token: _date(int(token[1]), token[2], now), markup)
    text = _styled(spans(re.sub(r"(?m)^>", "▎ ", markup)), style)
    text.rstrip()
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
        title=Text(f"#{plain_text(message['channel_name'])}  {posted:%a %H:%M}"),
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


def _styled(parts: Iterable[TextRun], style: str) -> Text:
    text = Text(style=style)
    for span in parts:
        shown = plain_text(span.text.replace("\u2060", ""))
        if span.inner:
            text.append_text(_styled(span.inner, _STYLES.get(span.kind, span.kind)))
        elif span.kind == "pre":
            lines = "".join(f"  {line}\n" for line in shown.split("\n"))
            text.append(("\n" if text else "") + lines, "yellow")
        else:
            text.append(shown, _STYLES[span.kind])
    return text


def _date(epoch: int, pattern: str, now: datetime) -> str:
    moment = datetime.fromtimestamp(epoch, UTC)
    day = "today" if moment.date() == now.date() else f"{moment:%d %b}"
    words = {"time": f"{moment:%H:%M}", "ago": f"{duration(now - moment)} ago"}
    return re.sub(r"\{(\w+)\}", lambda token: words.get(token[1], day), pattern)
