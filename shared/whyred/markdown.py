"""Strangers' text as GitHub Markdown that mentions nobody, references nothing and holds no HTML.

`text`, `code`, `code_block`, `prose` and `link` take plain text; `table` and `clamp` take Markdown.
"""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from whyred.logs.redaction import plain_text
from whyred.wording import one_line

MAX_BODY = 60_000  # GitHub refuses a body over 65,536 characters; the rest is room for a marker
MAX_TITLE = 256
MARKER = "<!-- whyred:"  # begins the comments by which whyred knows its own text

# An underscore inside a word formats nothing, and test names are easier to search for without escapes.
_SPECIAL = re.compile(r"[\\`*\[\]<>&|~#$!]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)]|(?<=\d\d)[.)](?= |$)")
# GitHub finds these after it has undone escapes, so only a character in between stops them.
_LIVE = re.compile(r"(?<=[@#])(?=\w)|(?<=\bGH-)(?=\d)|(?<=:)(?=//|[\w+-]+:)|(?<=\bwww)(?=\.)", re.IGNORECASE)


def text(value: str, limit: int | None = None) -> str:
    """One line."""
    return _inert(one_line(value, limit))


def code(value: str, limit: int = 300) -> str:
    inner = _without_comments(one_line(value, limit))
    ticks = "`" * (_longest_run(inner) + 1)
    padding = " " if "`" in inner else ""
    return f"{ticks}{padding}{inner}{padding}{ticks}" if inner else ""


def code_block(value: str, limit: int = 4000) -> str:
    """Must begin a line."""
    inner = _without_comments(plain_text(value, limit).strip("\n"))
    fence = "`" * max(3, _longest_run(inner) + 1)
    return f"{fence}text\n{inner}\n{fence}"


def prose(value: str, limit: int | None = None) -> str:
    """A sentence of whyred's that quotes names in backticks: those become code, the rest is escaped."""
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", one_line(value, limit))
    return "".join(code(part) if index % 2 else _inert(part) for index, part in enumerate(parts))


def link(url: str, label: str, limit: int = 200) -> str:
    if not url.startswith(("https://", "http://")):
        return text(label, limit)
    return f"[{text(label, limit)}]({quote(url, safe=':/?#@!$&*+,;=%~')})"


def cell(markdown: str) -> str:
    """A table splits at every bare bar, even inside code."""
    return re.sub(r"\\?\|", r"\\|", " ".join(markdown.splitlines()))


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def clamp(markdown: str, limit: int = MAX_BODY) -> str:
    """Cuts between lines and closes an open code block, so that nothing quoted comes alive."""
    if len(markdown) <= limit:
        return markdown
    note, kept, fence, room = "*The rest does not fit.*", [], "", limit
    for line in markdown.split("\n"):
        ticks = re.match(r"`{3,}(?=[^`]*$)", line)
        toggles = ticks and (not fence or (line == ticks[0] and len(line) >= len(fence)))
        after = ("" if fence else ticks[0]) if ticks and toggles else fence
        room -= len(line) + 1
        if room < len(after) + len(note) + 2:
            break
        kept.append(line)
        fence = after
    return "\n".join([*kept, *([fence] if fence else []), "", note])


def _inert(line: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", _LIVE.sub("\u200b", line))


def _without_comments(value: str) -> str:
    """whyred finds its own posts by a marker in an HTML comment, which a log must not be able to forge."""
    return value.replace("<!--", "<!\u200b--")


def _longest_run(value: str) -> int:
    return max(map(len, re.findall(r"`+", value)), default=0)
