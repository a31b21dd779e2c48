"""What people type for a name, and what they are told when it names nothing or too much."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from difflib import get_close_matches
from typing import TypeVar

from whyred.errors import BadInput, WhyredError

MAX_NAME = 500
MAX_SPAN = timedelta(days=400)
_MOST_CHOICES = 10
_UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 604800}
_SPAN_PART = r"([0-9]{1,6}(?:\.[0-9]{1,3})?) ?(m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?) ?"

Named = TypeVar("Named")


class NothingNamed(WhyredError):
    def __init__(self, what: str, nearest: Sequence[str] = (), hint: str = "") -> None:
        advice = f"Did you mean {' or '.join(nearest)}?" if nearest else hint
        super().__init__(f"{what}. {advice}".strip())
        self.nearest = tuple(nearest)


class Ambiguous(BadInput):
    def __init__(self, what: str, choices: Iterable[str]) -> None:
        self.choices = tuple(sorted(choices))
        listed = [f"  {choice}" for choice in self.choices[:_MOST_CHOICES]]
        if len(self.choices) > _MOST_CHOICES:
            listed.append(f"  and {len(self.choices) - _MOST_CHOICES} more")
        super().__init__("\n".join([f"{what}:", *listed]))


def typed(text: str, kind: str) -> str:
    """Check a name that a person typed. `kind` says what it names, for the error."""
    if len(text) > MAX_NAME:
        raise BadInput(f"The {kind} is longer than {MAX_NAME} characters")
    name = unquoted(text)
    if not name:
        raise BadInput(f"The {kind} is empty")
    return name


def unquoted(text: str) -> str:
    """Return the text without the spaces and quotes that come with pasting."""
    name = text.encode(errors="replace").decode().strip()
    return name[1:-1].strip() if len(name) > 1 and name[0] in "`'\"“‘" and name[-1] in "`'\"”’" else name


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def matching(text: str, names: Iterable[str]) -> list[str]:
    """Return the names that fit best. An equal name wins, then an equal last part, then one containing it."""
    folded = {name: name.casefold() for name in names}
    wanted, words = text.casefold(), words_of(text)
    if text in folded:
        return [text]
    for fits in (
        lambda name: name == wanted,
        lambda name: name.endswith((f"/{wanted}", f"/ {wanted}", f"::{wanted}")),
        lambda name: bool(words) and words_of(name) == words,
        lambda name: wanted in name,
        lambda name: bool(words) and set(words) <= set(words_of(name)),
        lambda name: bool(words) and all(word in name for word in words),
    ):
        if found := [name for name, lowered in folded.items() if fits(lowered)]:
            return found
    return []


def nearest_names(text: str, names: Iterable[str]) -> list[str]:
    """Suggest a name for a mistyped one. Parts of names count too, since people seldom type the whole."""
    parts: dict[str, str] = {}
    for name in sorted(names, key=len):
        for part in (name, name.partition("/")[2], *re.split(r"/|::| \(", name)):
            parts.setdefault(part.strip().casefold(), name)
    return [parts[part] for part in get_close_matches(text.casefold(), parts, n=1, cutoff=0.6)]


def choose(kind: str, text: str, named: Mapping[str, Named], hint: str = "", *, whole: bool = False) -> Named:
    """Return the one thing that the text names. With `whole`, release/1 does not find release/10."""
    text = typed(text, kind)
    found = [name for name in matching(text, named) if not whole or name.casefold() == text.casefold()]
    if len(found) > 1:
        raise Ambiguous(f"More than one {kind} matches {text!r}", found)
    if not found:
        raise NothingNamed(f"No {kind} matches {text!r}", nearest_names(text, named), hint)
    return named[found[0]]


def number_in(text: str, kind: str) -> int:
    digits = typed(text, kind).removeprefix("#")
    if not re.fullmatch("[0-9]{1,19}", digits):
        raise BadInput(f"{digits!r} is neither a {kind} nor its address on GitHub")
    return int(digits)


def parse_span(text: str) -> timedelta:
    """Read a length of time such as `90m`, `4h`, `1h30m`, `2 days` or `1w`."""
    folded = typed(text, "length of time").lower()
    if not re.fullmatch(f"(?:{_SPAN_PART}){{1,4}}", folded):
        raise BadInput(f"{text!r} is not a length of time such as 30m, 4h, 2d or 1w")
    seconds = sum(float(count) * _UNITS[unit[0]] for count, unit in re.findall(_SPAN_PART, folded))
    if not 0 < seconds <= MAX_SPAN.total_seconds():
        raise BadInput(f"A length of time is over 0 and at most {MAX_SPAN.days} days, not {text!r}")
    return timedelta(seconds=seconds)


def parse_since(text: str, now: datetime) -> datetime:
    """Read a length of time before now, or an ISO 8601 date or time. Without a zone, it is in UTC."""
    if not re.match(r"\s*[0-9]{4}-", text):
        return now - parse_span(text)
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise BadInput(f"{text[:MAX_NAME]!r} is not a date such as 2026-03-01") from None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if not now - MAX_SPAN <= moment <= now:
        raise BadInput(f"{text!r} is not within the {MAX_SPAN.days} days up to {now:%Y-%m-%d %H:%M} UTC")
    return moment.astimezone(UTC)
