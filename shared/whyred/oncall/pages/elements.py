"""What a page is made of. All text is plain and untrusted: whoever draws it escapes it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum, auto

from whyred.wording import person


class Tone(Enum):
    PLAIN = auto()
    STRONG = auto()
    FAINT = auto()
    BAD = auto()
    WARN = auto()
    GOOD = auto()


@dataclass(frozen=True)
class Text:
    text: str
    tone: Tone = Tone.PLAIN
    url: str | None = None
    code: bool = False
    unit: str | None = None  # of a number, for where its column's name is not shown


@dataclass(frozen=True)
class Prose:
    """A sentence that quotes names in backticks."""

    text: str


@dataclass(frozen=True)
class Moment:
    at: datetime


@dataclass(frozen=True)
class Person:
    name: str


@dataclass(frozen=True)
class Command:
    """What to ask next, without the program's name."""

    arguments: str


Part = str | Text | Prose | Moment | Person | Command
Line = Sequence[Part]


@dataclass(frozen=True)
class Title:
    line: Line
    tone: Tone = Tone.PLAIN  # shown as a sign in front; STRONG has none


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Entry:
    """A line, and the lines that belong under it."""

    line: Line
    details: Sequence[Line] = ()


@dataclass(frozen=True)
class Facts:
    rows: list[tuple[str, Line]]  # one with an empty line is left out


@dataclass(frozen=True)
class Excerpt:
    lines: Sequence[str]
    error: int | None = None  # the index of the line that says why


@dataclass(frozen=True)
class Snippet:
    """Text to copy as it is, so it is neither cut nor wrapped."""

    text: str


@dataclass(frozen=True)
class Listing:
    columns: Sequence[str]  # the last one gives way when space is short
    rows: Sequence[Sequence[Line]]


@dataclass(frozen=True)
class Aside:
    line: Line


Element = Title | Heading | Entry | Facts | Excerpt | Snippet | Listing | Aside
Page = Iterable[Element]


def plain_line(line: Line) -> str:
    """Return a line's words alone, for JSON."""
    return "".join(map(_plain_part, line))


def _plain_part(part: Part) -> str:
    match part:
        case str():
            return part
        case Text(text) | Prose(text):
            return text
        case Moment(at):
            return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
        case Person(name):
            return person(name)
        case Command(arguments):
            return f"whyred {arguments}"
