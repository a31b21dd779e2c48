"""Tells two assertions of one test apart, where the first line of their errors reads the same.

Standard library only, like `signature.py`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee

from whyred.diagnosis.signature import normalise

LINES_ABOVE, LINES_BELOW = 8, 24  # how much of a test's report around its error is looked at

_MOST_VALUES = 4
_VALUE_CHARACTERS = 120
_LABELLED_VALUE = re.compile(
    r"(?i)(?:(?:expected|received|actual)(?: \w+){0,2}|got|want|but was|left|right|locator|which is|messages)"
    r"\s*:\s*\S"
)
_DIFF_HEADING = re.compile(r"[-+]+ (?:[Ee]xpected|[Rr]eceived|[Aa]ctual|Snapshot)\b")
_CHANGED_LINE = re.compile(r"[-+](?![-+])\s*\S")
_STACK_FRAME = re.compile(r"at |❯ |# \.?/|File \"|stack backtrace:")
_MARKED_SOURCE = re.compile(r">\s*\d+ ?\|(.*)|Failure/Error: (.+)")
_NUMBERED_SOURCE = re.compile(r"\d+ ?\|(.*)")
_POINTER = re.compile(r"\|?\s*[~^]*\^[~^]*$")
_PYTHON_FRAME = re.compile(r'File ".*", line \d+|\S+\.py:\d+: in ')
_PYTEST_MARK = re.compile(r"E(?:$|  +)")
_HEADING = re.compile(
    r"(?:[\w.:$]*(?:Error|Exception|Failure)(?: \[\w+\])? ?: *)*(?:\w+ ){0,2}[\w.:$]+ ?:"
    r"|Assert\.\w+\(\) Failure"
)
_EXPECTED_NUMBER = re.compile(r"(?i)\b(?:expected|want|to (?:be|equal))\W{1,4}(\d{1,3})\b(?![.,]\d| to )")
_WORD = re.compile(r"[A-Za-z]{2,}")
_ASSERTIONS_OWN = re.compile(
    r"(?i)(?<![\w.])[\w.]*(?:assert|comparison)[\w.]*(?:\(\))?|\.(?:not\.)?to[A-Z]\w*|\[ERR_\w+\]"
)
_STOCK_WORD = re.compile(
    "error|failure|failed|expect(?:ed)?|received|actual|got|want|but|was|is|not|to|be|equal(?:s|ity)?"
    "|true|false|none|null|nil|undefined|left|right|object|deep(?:ly)?|strictly|values?|differ|that|matches"
    "|than|greater|less|or|the|of|truthy|falsy|should|length|have"
)


def assertion_of(message: str, above: Iterable[str], below: Iterable[str]) -> str:
    """Return what identifies a failed assertion besides its message. It is "" if nothing else is needed.

    `above` and `below` are the lines around the message, without indentation. The values that were compared
    count first. If they are only numbers, which change from run to run, the assertion's source counts, or
    else the number that was expected.
    """
    # Most messages need only the next few lines, so the others are not read unless need be.
    nearest, below = tee(_PYTEST_MARK.sub("", line, 1) if line[:1] == "E" else line for line in below if line)
    values = list(islice(_compared_values(message, nearest), _MOST_VALUES))
    shown = " ".join(normalise(value)[:_VALUE_CHARACTERS] for value in values)
    if _has_own_words(f"{message} {shown}"):
        return shown
    if source := _source_above(above) or _source_below(list(below)):
        return f"{shown} | {''.join(source.split())}"
    return " ".join([shown, *_EXPECTED_NUMBER.findall(" ".join([message, *values]))[:1]]).strip()


def assertion_in(text: str, message: str) -> str:
    """Like `assertion_of`, given the whole text that a test runner keeps for the failure."""
    lines = [line.strip() for line in text.splitlines()]
    end = message.strip().partition("\n")[0].rpartition(": ")[2]
    found = [at for at, line in enumerate(lines) if end and line.endswith(end)]
    # Python prints the error last, after any that led to it.
    at = ([at for at in found if _PYTEST_MARK.match(lines[at])][-1:] or found or [-1])[0]
    return assertion_of(message, lines[max(0, at - LINES_ABOVE) : max(0, at)], lines[at + 1 :][:LINES_BELOW])


def is_heading(message: str) -> bool:
    """Whether the line only announces the error, like `NoMethodError:` or `Not equal:`."""
    return (
        message.endswith((":", "Failure")) and len(message) < 120 and _HEADING.fullmatch(message) is not None
    )


def is_stack_frame(line: str) -> bool:
    return _STACK_FRAME.match(line) is not None


def _compared_values(message: str, below: Iterable[str]) -> Iterator[str]:
    in_diff = False
    for position, line in enumerate(below):
        if is_stack_frame(line) or _MARKED_SOURCE.match(line) or _NUMBERED_SOURCE.match(line):
            return
        if _DIFF_HEADING.match(line):
            in_diff = True
        elif (
            _LABELLED_VALUE.match(line)
            or (in_diff and _CHANGED_LINE.match(line))
            or (position == 0 and message.endswith(":"))
        ):
            yield line
        elif position > 2 and not in_diff:
            return


def _has_own_words(text: str) -> bool:
    pieces = (_ASSERTIONS_OWN.sub(" ", piece).lower() for piece in text.split())  # the first mostly tell
    return not all(_STOCK_WORD.fullmatch(word) for piece in pieces for word in _WORD.findall(piece))


def _source_above(above: Iterable[str]) -> str:
    """pytest marks the line with `>`, Python prints it under its frame, and Bun points at it."""
    lines = [line for line in above if line]
    for at in reversed(range(len(lines))):
        line = lines[at]
        if line.startswith(">  "):
            return line[1:]
        if at and _PYTHON_FRAME.match(lines[at - 1]):
            return line
        if at == len(lines) - 1 and (marked := _MARKED_SOURCE.match(line)) and marked[2]:
            return marked[2]
    return _pointed_at(lines[-2:])


def _source_below(lines: Sequence[str]) -> str:
    marked = next(filter(None, map(_MARKED_SOURCE.match, lines)), None)
    return marked[1] if marked and marked[1] else _pointed_at(lines)


def _pointed_at(lines: Sequence[str]) -> str:
    for at in range(1, len(lines)):
        if _POINTER.match(lines[at]) and (numbered := _NUMBERED_SOURCE.match(lines[at - 1])):
            return numbered[1]
    return ""
