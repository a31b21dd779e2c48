"""Linear-time patterns, compiled on first use.

RE2 reads bytes here (Latin-1), which keeps its automata small. A character outside ASCII may stand
in a pattern, but not in a class or before a quantifier: write `(?:✖|✗)`.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

# The package's wrappers cost more for each match than the matching does, so this module goes beneath them.
from re2 import _re2

Matcher = Callable[[bytes], list[int]]

_SEARCH, _AT_START = _re2.RE2.Anchor.UNANCHORED, _re2.RE2.Anchor.ANCHOR_START
# An escape, a class, or a sign of structure.
_SYNTAX = re.compile(r"\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]\\])*\]|[()|]")
_FLAGS = re.compile(r"\(\?[imsU-]+\)")


class Pattern:
    def __init__(self, source: str) -> None:
        self.source = source

    def found_in(self, text: str) -> bool:
        data = text.encode()
        return bool(self._plain.Match(_SEARCH, data, 0, len(data))[0][0] >= 0)

    def fields(self, text: str) -> dict[str, str] | None:
        """The named groups that took part, or None without a match. `name_2` is reported as `name`."""
        data = text.encode()
        spans = self._capturing.Match(_SEARCH, data, 0, len(data))
        if spans[0][0] < 0:
            return None
        found = ((name, data[slice(*spans[n])]) for name, n in self._groups)
        return {name: value.decode(errors="replace") for name, value in found if value}

    def line_spans(self, data: bytes) -> Iterator[tuple[int, int]]:
        """Where each line with a match begins and ends. Fastest for a pattern that starts with a literal."""
        match, stop = self._plain.Match, 0
        while (found := match(_SEARCH, data, stop, len(data))[0][0]) >= 0:
            stop = data.find(b"\n", found) + 1 or len(data)
            yield data.rfind(b"\n", 0, found) + 1, stop

    def line_ends(self, data: bytes, start: int = 0, stop: int | None = None) -> Iterator[int]:
        """The offset of the newline after each line with a match, which may start at the newline before."""
        match, stop = self._through_match.Match, len(data) if stop is None else stop
        while (end := match(_AT_START, data, start, stop)[0][1]) >= 0:
            if (start := data.find(b"\n", end, stop)) < 0:
                return
            yield start

    @cached_property
    def _plain(self) -> Any:
        return _compile(self.source, capture=False)

    @cached_property
    def _capturing(self) -> Any:
        return _compile(self.source, capture=True)

    @cached_property
    def _through_match(self) -> Any:
        # Anchored, so that RE2 need not run backwards to find where the match began.
        return _compile(f"(?s:.*?)(?m:{'|'.join(sorted(alternatives(self.source)))})", capture=False)

    @cached_property
    def _groups(self) -> list[tuple[str, int]]:
        return [
            (name.decode().rstrip("_0123456789"), n) for name, n in self._capturing.NamedCapturingGroups()
        ]


def compile_set(patterns: Sequence[str], *, at_start: bool = False) -> Matcher:
    """A function that tells in one pass which of the patterns match."""
    compiled = _re2.Set(_AT_START if at_start else _SEARCH, _options(capture=False))
    for pattern in patterns:
        if compiled.Add(pattern.encode()) < 0:
            raise ValueError(f"not a pattern: {pattern}")
    if not compiled.Compile():
        raise ValueError("the patterns do not fit in RE2's memory")
    match: Matcher = compiled.Match
    return match


def numbered_set(patterns: Sequence[tuple[str, int]], *, at_start: bool) -> tuple[Matcher, list[int]]:
    """For patterns that stand for entries of a longer list: their matcher, and each one's number."""
    return compile_set([source for source, _ in patterns], at_start=at_start), [n for _, n in patterns]


def alternatives(source: str) -> list[str]:
    """Patterns that together match what `source` does.

    RE2 merges the common beginnings of neighbouring alternatives. With these sorted, it has far fewer
    threads to follow as it builds its automaton, which is most of what matching costs a short run.
    """
    if source.startswith("(?i)"):
        return [f"(?i:{one})" for one in alternatives(source[4:])]
    if _FLAGS.search(source):  # they reach into the alternatives that follow
        return [source]
    parts, start, depth, first_closing = [], 0, 0, 0
    for sign in _SYNTAX.finditer(source):
        if sign[0] == "(":
            depth += 1
        elif sign[0] == ")":
            depth -= 1
            first_closing = first_closing or (0 if depth else sign.end())
        elif sign[0] == "|" and not depth:
            parts.append(source[start : sign.start()])
            start = sign.end()
    if source.startswith("(?:") and first_closing == len(source):
        return alternatives(source[3:-1])
    return [*parts, source[start:]]


def _compile(pattern: str, *, capture: bool) -> Any:
    compiled = _re2.RE2(pattern.encode(), _options(capture=capture))
    if not compiled.ok():
        raise ValueError(f"not a pattern: {pattern}")
    return compiled


def _options(*, capture: bool) -> Any:
    options = _re2.RE2.Options()
    options.encoding = _re2.RE2.Options.Encoding.LATIN1
    options.never_capture = not capture
    options.max_mem = 24 << 20
    return options
