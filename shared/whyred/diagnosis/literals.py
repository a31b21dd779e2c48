"""Works out which short strings a line must hold for a pattern to match it.

The prefilter looks for these in raw bytes, where colour codes may stand between any two words. So both the
strings and the bytes are first *squeezed*: every character that a colour code is made of is deleted. That
also removes all digits, which turns `TS\\d+: ` into the plain string `TS: `.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

DELETED = "\x1b^[0123456789;mMkK"
AS_SPACES = "\t\r"
# These stand in a literal for what cannot be spelled.
LINE_START, LINE_END, LETTER = "\x01", "\x02", "\x03"

_LONG_ENOUGH = 16  # a literal of this length is rare, so the search for a better one ends
_MAX_CLASS = 6  # a larger class of characters ends a literal
_MAX_PATHS = 40

_NOTHING, _A_LETTER = frozenset({""}), frozenset({LETTER})
_SQUEEZE = str.maketrans(AS_SPACES, " " * len(AS_SPACES), DELETED)
_COMMON = str.maketrans("", "", f" :.,()-{LINE_START}{LINE_END}{LETTER}")
_TOKEN = re.compile(
    r"(?P<flags>\(\?i\))|(?P<close>\))|(?P<bar>\|)|(?P<open>\((?:\?(?:P<\w+>|i?:))?)"
    r"|(?P<repeat>(?:[?*+]|\{\d+(?:,\d*)?\})\??)|(?P<set>\[\^?\]?(?:\\.|[^\]\\])*\])"
    r"|(?P<text>(?:[^\\()|\[?*+{.^$](?![?*+{]))+)|(?P<one>\\?.)"
)
_SPECIAL: dict[str, frozenset[str] | None] = {
    "^": frozenset({LINE_START}),
    "$": frozenset({LINE_END}),
    r"\b": _NOTHING,
    r"\d": _NOTHING,
    r"\s": frozenset({" "}),
    r"\t": frozenset({" "}),
    **dict.fromkeys(("[A-Z]", "[a-z]", "[A-Za-z]", "[A-Za-z+]"), _A_LETTER),
    **dict.fromkeys(("[1-9]", "[0-9]"), _NOTHING),
    **dict.fromkeys((".", r"\w", r"\W", r"\S", r"\D")),
}


class _Part(NamedTuple):
    """One of `texts`, or one of `branches`. With neither, it is text that cannot be told in advance."""

    texts: frozenset[str] | None = None
    branches: "list[list[_Part]] | None" = None
    optional: bool = False
    repeats: bool = False


class _Path(NamedTuple):
    """Ways through the pattern so far. Each holds one of the `best` literals, and ends in `growing`."""

    best: frozenset[str] = frozenset({""})
    growing: str = ""


def required_literals(pattern: str) -> set[str]:
    """Squeezed strings of which every line that the pattern matches holds at least one."""
    found: set[str] = set()
    paths = _follow(_Part(branches=_parse(_TOKEN.finditer(pattern))), {_Path()}, found)
    found |= _best_of(paths)
    if "" in found:
        raise ValueError(f"an alternative of this pattern has no fixed text: {pattern}")
    return found


def _parse(tokens: Iterator[re.Match[str]]) -> list[list[_Part]]:
    branches: list[list[_Part]] = [[]]
    for token in tokens:
        kind, text, parts = token.lastgroup, token[0], branches[-1]
        if kind == "close":
            break
        if kind == "bar":
            branches.append([])
        elif kind == "open":
            parts.append(_Part(branches=_parse(tokens)))
        elif kind == "repeat":
            texts, inner, _, _ = parts[-1]
            parts[-1] = _Part(texts, inner, text.startswith(("?", "*", "{0")), text[0] != "?")
        elif kind != "flags":
            parts.append(_Part(_texts_of(text, is_set=kind == "set")))
    return branches


def _texts_of(token: str, *, is_set: bool) -> frozenset[str] | None:
    if token in _SPECIAL:
        return _SPECIAL[token]
    if not is_set:
        return frozenset({token.removeprefix("\\").translate(_SQUEEZE) if token != "\\\\" else "\\"})
    members = token[1:-1].replace("\\d", "0").replace("\\s", " ").replace("\\[", "[").replace("\\]", "]")
    if len(members) > _MAX_CLASS or members[0] == "^" or "\\" in members or "-" in members[1:-1]:
        return None
    return frozenset(member.translate(_SQUEEZE) for member in members)


def _follow(part: _Part, paths: set[_Path], found: set[str]) -> set[_Path]:
    """The paths after the part. One whose literal is long enough ends in `found`."""
    texts, branches, optional, repeats = part
    if texts == _NOTHING:
        return paths
    if (texts is None and branches is None) or (optional and (repeats or texts == _A_LETTER)):
        return {_Path(_best_of(paths))}
    if texts == _A_LETTER:  # it may only begin a literal
        return {_Path(_best_of(paths), LETTER)}
    after: set[_Path] = set()
    for branch in branches or ():
        within = paths
        for inner in branch:
            within = _follow(inner, within, found) if within else within
        after |= within
    for text in texts or ():
        for best, growing in paths:
            if len(longer := growing + text) >= _LONG_ENOUGH:
                found.add(longer)
            else:
                after.add(_Path(best, longer))
    if repeats and after:  # the first time follows what came before, and the last precedes what comes next
        after = {_Path(_best_of(after), text) for text in texts or _NOTHING}
    if optional:
        after |= paths
    return {_Path(_best_of(after))} if len(after) > _MAX_PATHS else after


def _best_of(paths: set[_Path]) -> frozenset[str]:
    choices = ({growing} if _rarity(growing) >= min(map(_rarity, best)) else best for best, growing in paths)
    return frozenset().union(*choices)


@cache
def _rarity(literal: str) -> float:
    """Roughly its length. Spaces and punctuation tell little. Passing output seldom says FAIL."""
    return (
        len(literal.encode())
        + 8 * ("FAIL" in literal or "ERROR" in literal)
        - 0.6 * (len(literal) - len(literal.translate(_COMMON)))
    )
