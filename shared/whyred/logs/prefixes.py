"""Learns what a logger has put in front of every line, and removes it.

A prefix is a row of fields that most lines of a sample share, apart from their numbers. Lines also share
their first words for other reasons (`Compiling`, `warning:`), so the row counts as a prefix only if

- it ends with a time, or
- it is a label, like `[worker-2]` or `web |`, and every line has it, or
- some lines are empty or indented after it, which shows that they are another program's output.
"""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from whyred.logs.timestamps import ANY_TIMESTAMP, BUILDKITE_TIMESTAMP, GITHUB_TIMESTAMP

_PROBED_LINES = 6
_SAMPLE_LINES = 24
_FEWEST_LINES = 3
_MOST_FIELDS = 12
_CLOSING_BYTES = 12_000
_LAST_BYTES = 1500
_COMMON = 0.5  # the share of a sample that must have the first field
_NEARLY_ALL = 0.8

_COLOUR = rb"\x1b\[[0-9;]*m"
_COLOURS = re.compile(_COLOUR)
_ANY_COLOUR = rb"(?:%b)*+" % _COLOUR
_GITHUB_TIMESTAMP = re.compile(GITHUB_TIMESTAMP.encode())
_BEFORE_A_LINE = rb"\n(?:\xef\xbb\xbf)?+(?:%b)?+" % ANY_TIMESTAMP.encode()
_LINE_START = re.compile(_BEFORE_A_LINE + rb"([^\r\n]{0,160})")
_FIELD = re.compile(rb"[ \t]*+((?:\[[^\]]{1,80}\]|\([^)]{1,80}\)|\S)++)")
_ZEROED = bytes.maketrans(b"123456789", b"000000000")

# What may differ between two lines of one logger.
_VARYING = {
    "number": rb" *+\d++",
    "date": rb"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun|AM|PM)\b",
    "level": rb"(?i:info|debug|trace|notice|stdout|stderr)\b *+",
    "padding": rb" ++",
}
_VARIES = re.compile(b"|".join(_VARYING.values()))
_PART = re.compile(
    b"|".join(b"(?P<%b>%b)" % (name.encode(), part) for name, part in _VARYING.items()) + rb"|[A-Za-z]+|."
)
# Programs that run side by side share a log, each under its own name.
_ANY_NAME = (
    re.compile(rb"[A-Za-z@][\w@/.-]*+ *+%b ?[|>]" % _ANY_COLOUR),
    re.compile(
        rb"\[(?! *%b(?i:err|fatal|fail|warn|info|ok|run|pass|skip|[\d=-]))(?:%b|[^\]\n]){1,80}\]:?"
        % (_ANY_COLOUR, _COLOUR)
    ),
)
_MAY_BE_NAMED = re.compile(rb"\[|\S++ *+[|>]")
# These three see a field with every digit as 0.
_TIME = re.compile(
    rb"(?<![\w.:])00?:00:00|T00:00|(?<![\w.])0{10}(?:000)?\b|^[\[(] *\+?0+(?:\.0+ ?s?|m?s)[\])]"
    rb"|^0+:00\.0+$"  # minutes since the start
)
_ENDS_A_TIME = re.compile(rb"(?:[AP]M|UTC|GMT|[A-Z]{1,2}[DS]T|[+-]0000|0000)\W*|[|>:-]+")
_LABEL = re.compile(rb"[\[(].*[A-Za-z].*[\])]:?|.*[|>]")
# Rules need to see these, though they can begin most lines of a tool's output.
_PART_OF_THE_MESSAGE = re.compile(
    rb"(?i)\b(?:err(?:or)?s?|warn(?:ings?)?|fatal|fail\w*|pass(?:ed)?|ok|run|skip\w*)\b|^##\[|^::"
)
_NO_LOGGER = re.compile(
    rb"(?:[A-Za-z]|at|#?0+)?[^\w|>]*|0+\|.*|\[ *0+(?:%|/0+| of 0+)\]|(?i:\[info\])|.*[a-z]\.\w+[:(]0.*"
)


class _Kind(Enum):
    TIME = auto()
    LABEL = auto()
    END_OF_TIME = auto()  # a time zone, a year or a separator
    WORD = auto()


class _Field(NamedTuple):
    form: bytes | re.Pattern[bytes]  # an example of it, or one of _ANY_NAME
    kind: _Kind
    rests: list[bytes]  # what follows the field, in the lines that have it


def without_prefix(data: bytes) -> bytes:
    """Remove the prefix that most of these whole lines have."""
    if b"\x1b_bk;" in data[:200]:
        data = re.sub(BUILDKITE_TIMESTAMP.encode(), b"", data)
    return _without_prefix_after(data, 0)


def without_closing_prefixes(step: bytes) -> bytes:
    """Remove the prefixes that the end of a step has, where a logger may relay only the last command."""
    if len(step) > _CLOSING_BYTES:
        step = _without_prefix_after(step, len(step) - _CLOSING_BYTES)
    return _without_prefix_after(step, max(0, len(step) - _LAST_BYTES))


def _without_prefix_after(data: bytes, start: int) -> bytes:
    """Learn from the lines after `start`. GitHub's own timestamp stays, since it dates the steps."""
    if not _begin_alike(_sample(data, start, _PROBED_LINES)):
        return data
    lines = _sample(data, start, _SAMPLE_LINES)
    fields = list(_shared_fields(lines))
    del fields[_prefix_length(fields, len(lines)) :]
    if not fields:
        return data
    prefix = _expression(fields, _ANY_COLOUR if b"\x1b" in data else b"")
    if _GITHUB_TIMESTAMP.search(data, start, start + _LAST_BYTES):
        return re.sub(rb"Z (?<=\d\.\d{7}Z )" + prefix, b"Z ", data)
    return re.sub(_BEFORE_A_LINE + prefix, b"\n", b"\n" + data)[1:]


def _sample(data: bytes, start: int, count: int) -> list[bytes]:
    """Take the beginnings of evenly spaced lines, without colours and with every digit as 0."""
    offsets = range(start, len(data), (len(data) - start) // count + 1)
    starts = dict.fromkeys([data.find(b"\n", offset) for offset in offsets])  # faster than a regex's search
    found = [line[1] for at in starts if at >= 0 and (line := _LINE_START.match(data, at))]
    text = b"\n".join(found)
    plain = _COLOURS.sub(b"", text) if b"\x1b" in text else text
    return [line for line in plain.translate(_ZEROED).split(b"\n") if line.strip() and line[:3] != b"##["]


def _begin_alike(lines: list[bytes]) -> bool:
    """A quick test that spares most logs the rest."""
    words = [found[1] for found in map(_FIELD.match, lines) if found]
    if len(words) < _FEWEST_LINES:
        return False
    word, needed = max(words, key=words.count), _COMMON * len(words)
    if words.count(word) >= needed:
        return _kind_of(word, is_first=True) is not None
    return sum(_MAY_BE_NAMED.match(line) is not None for line in lines) >= needed


def _shared_fields(lines: list[bytes]) -> Iterator[_Field]:
    needed = _COMMON * len(lines)
    for position in range(_MOST_FIELDS):
        field = _next_field(lines, is_first=position == 0)
        if field is None or len(field.rests) < max(needed, _FEWEST_LINES):
            return
        yield field
        if _is_relayed(field.rests):
            return
        lines, needed = field.rests, _NEARLY_ALL * len(field.rests)


def _next_field(lines: list[bytes], *, is_first: bool) -> _Field | None:
    """Find the field that most of the lines begin with."""
    words = [(found[1], line[found.end() :]) for line in lines if (found := _FIELD.match(line))]
    if not words:
        return None
    word = Counter(word for word, _ in words).most_common(1)[0][0]
    kind = _kind_of(word, is_first=is_first)
    if kind is None:
        return None
    outline = _outline(word)
    field = _Field(word, kind, [rest for other, rest in words if other == word or _outline(other) == outline])
    for name in _ANY_NAME if kind is not _Kind.TIME and len(field.rests) < len(lines) else ():
        starts = lines if is_first else map(bytes.lstrip, lines)
        rests = [start[found.end() :] for start in starts if (found := name.match(start))]
        if len(rests) > len(field.rests) and all(rest[:1] in b" \t" for rest in rests):
            field = _Field(name, _Kind.LABEL, rests)
    return field


@lru_cache(maxsize=512)
def _kind_of(word: bytes, *, is_first: bool) -> _Kind | None:
    if _TIME.search(word):
        return _Kind.TIME
    if _PART_OF_THE_MESSAGE.search(word) or (is_first and _NO_LOGGER.fullmatch(word)):
        return None
    if _LABEL.fullmatch(word):
        return _Kind.LABEL
    return _Kind.END_OF_TIME if _ENDS_A_TIME.fullmatch(word) else _Kind.WORD


@lru_cache(maxsize=512)
def _outline(word: bytes) -> bytes:
    return _VARIES.sub(b"0", word)


def _is_relayed(rests: list[bytes]) -> bool:
    """Whether the text after a field is laid out like a program's output: flush, indented or empty."""
    filled = [rest for rest in rests if rest.strip()]
    flush = [rest for rest in filled if not rest[1:2].isspace()]
    if not 0 < len(flush) < len(rests):
        return False
    # Padding can look like indentation, but then another field follows, such as a number or a level.
    following = {rest.split(None, 1)[0].replace(b"0", b"") for rest in filled}
    return len(following) > 2 and not all(word.isupper() for word in following)


def _prefix_length(fields: list[_Field], sampled: int) -> int:
    """Count the fields that belong to the prefix, by the three signs in this module's description."""
    if fields and _is_relayed(fields[-1].rests):
        return len(fields)
    length = 0
    for position, (_, kind, rests) in enumerate(fields):
        if length and kind in (_Kind.LABEL, _Kind.END_OF_TIME):
            belongs = length == position or kind is _Kind.LABEL
        elif kind is _Kind.TIME:
            belongs = len(rests) >= _NEARLY_ALL * sampled
        else:
            belongs = kind is _Kind.LABEL and len(rests) == sampled
        length = position + 1 if belongs else length
    return length


def _expression(fields: list[_Field], colour: bytes) -> bytes:
    """Make the fields after the time optional, so that a line of another level still loses its time."""
    patterns = [colour + rb"[ \t]*+" + colour + colour.join(_parts(field.form)) for field in fields]
    required = next((count for count, one in enumerate(fields, 1) if one.kind is _Kind.TIME), len(fields))
    # A colour that only begins here belongs to the message.
    end = rb"%b(?:[ \t]|(?=\r?\n))" % colour
    return rb"%b(?:%b%b|%b)" % (b"".join(patterns[:required]), b"".join(patterns[required:]), end, end)


def _parts(form: bytes | re.Pattern[bytes]) -> list[bytes]:
    if isinstance(form, re.Pattern):
        return [form.pattern]
    return [_VARYING.get(part.lastgroup or "") or re.escape(part[0]) for part in _PART.finditer(form)]
