"""Finds the few lines of a step that some pattern could match, without cleaning or matching the others.

Hyperscan looks for all the patterns' required literals at once. It is given literals and not the patterns
themselves, because those would take it seconds to compile. A run that reads little does without it.
"""

import re
import string
import threading
from collections.abc import Iterable
from functools import cached_property

import hyperscan

from whyred.diagnosis.literals import AS_SPACES, DELETED, LETTER, LINE_END, LINE_START, required_literals

_DELETED_BYTES = DELETED.encode()
_AS_SPACES = bytes.maketrans(AS_SPACES.encode(), b" " * len(AS_SPACES))
_RARE_ALONE = 10  # characters; a shorter literal also needs what stands around it
# A prefix ends in a space. After a line's text may come a carriage return, or padding.
_AROUND_A_LINE = {LINE_START: ("\n", " "), LINE_END: ("\n", " \n", "  ")}
_LETTERS = string.ascii_lowercase + "._+"  # a letter may have been deleted: then what is before it counts
_SHORT = 7
_WORTH_COMPILING = (
    1 << 14
)  # bytes; searching fewer in Python takes a fraction of the time that compiling does


class Prefilter:
    def __init__(self, patterns: Iterable[str]) -> None:
        literals: dict[bool, set[str]] = {False: set(), True: set()}
        for pattern in patterns:
            literals["(?i" in pattern] |= required_literals(pattern)
        expressions = sorted(
            {
                spelled
                for any_case, group in literals.items()
                for literal in _without_redundant(group)
                for spelled in _spelled(literal, any_case=any_case)
            }
        )
        self._literals = [(expression.encode(), any_case) for expression, any_case in expressions]
        self._bytes_searched = 0
        self._lock = threading.Lock()  # a database has one scratch space

    def indexes(self, data: bytes) -> list[int]:
        """The indexes of the lines that may match, in order. Every line of `data` follows a newline."""
        squeezed = data.translate(_AS_SPACES, _DELETED_BYTES)
        found: list[int] = []
        index, line_end = -1, 0

        def note(_id: int, _start: int, end: int, _flags: int, _context: object) -> None:
            nonlocal index, line_end
            if end > line_end + 1:
                index += squeezed.count(b"\n", line_end, end - 1)
                line_end = squeezed.find(b"\n", end - 1)
                found.append(index)

        with self._lock:
            self._bytes_searched += len(squeezed)
            if self._bytes_searched <= _WORTH_COMPILING:
                return self._one_literal_at_a_time(squeezed)
            self._database.scan(squeezed, match_event_handler=note)
        return found

    def _one_literal_at_a_time(self, squeezed: bytes) -> list[int]:
        lowered, found = squeezed.lower(), set()
        for literal, any_case in self._literals:
            text, wanted = (lowered, literal.lower()) if any_case else (squeezed, literal)
            start = -1
            while (start := text.find(wanted, start + 1)) >= 0:
                found.add(text.count(b"\n", 0, start + len(wanted) - 1) - 1)
        return sorted(found)

    @cached_property
    def _database(self) -> hyperscan.Database:
        database = hyperscan.Database()
        database.compile(
            expressions=[literal for literal, _ in self._literals],
            ids=list(range(len(self._literals))),
            flags=[hyperscan.HS_FLAG_CASELESS * any_case for _, any_case in self._literals],
            literal=True,
        )
        return database


def _without_redundant(literals: set[str]) -> set[str]:
    """A literal adds nothing if a short one is part of it."""
    short = {literal for literal in literals if len(literal) <= _SHORT}
    holds_one = re.compile("|".join(map(re.escape, sorted(short))) or "(?!)").search
    return {literal for literal in literals if not holds_one(literal, 1) and not holds_one(literal[:-1])}


def _spelled(literal: str, *, any_case: bool) -> list[tuple[str, bool]]:
    """The plain strings that a literal stands for. Hyperscan compiles many of them faster than one class."""
    bare = literal.strip(LINE_START + LINE_END + LETTER)
    forms = [bare if len(bare.encode()) >= _RARE_ALONE else literal]
    for stand_in, choices in _AROUND_A_LINE.items():
        if stand_in in forms[0]:
            forms = [form.replace(stand_in, choice) for form in forms for choice in choices]
    if literal.startswith(LETTER) and not bare.strip(string.punctuation + " "):
        return [(letter + form[1:], True) for form in forms for letter in _LETTERS]
    return [(form.removeprefix(LETTER), any_case) for form in forms]
