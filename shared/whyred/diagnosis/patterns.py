"""Linear-time patterns, compiled on first use.

RE2 reads bytes here (Latin-1), which keeps its automata small. A character outside ASCII may stand
in a pattern, but not in a class or before a quantifier: write `(?:✖|✗)`.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import re2


def compile_bytes(pattern: str, *, capture: bool = True) -> Any:
    options = _options()
    options.never_capture = not capture
    return re2.compile(pattern.encode(), options)


class Pattern:
    def __init__(self, source: str) -> None:
        self.source = source

    def found_in(self, text: str) -> bool:
        return self._finder(text.encode()) is not None

    def fields(self, text: str) -> dict[str, str] | None:
        """The named groups that took part, or None without a match. `name_2` is reported as `name`."""
        found = self._compiled.search(text.encode())
        if found is None:
            return None
        return {name: value.decode(errors="replace") for name, n in self._groups if (value := found[n])}

    @cached_property
    def _finder(self) -> Callable[[bytes], list[int] | None]:
        return compile_set([self.source])

    @cached_property
    def _compiled(self) -> Any:
        return compile_bytes(self.source)

    @cached_property
    def _groups(self) -> list[tuple[str, int]]:
        return [(name.decode().rstrip("_0123456789"), n) for name, n in self._compiled.groupindex.items()]


def compile_set(patterns: Sequence[str], *, at_start: bool = False) -> Callable[[bytes], list[int] | None]:
    """A function that tells in one pass which of the patterns match."""
    options = _options()
    options.never_capture = True
    options.max_mem = 32 << 20
    compiled = re2.Set.MatchSet(options) if at_start else re2.Set.SearchSet(options)
    for pattern in patterns:
        compiled.Add(pattern)
    compiled.Compile()
    match: Callable[[bytes], list[int] | None] = compiled.Match
    return match


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return options
