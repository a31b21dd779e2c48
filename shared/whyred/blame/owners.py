"""CODEOWNERS, read as GitHub reads it.

https://docs.github.com/repositories/managing-your-repositorys-settings-and-features/customizing-your-repository/about-code-owners
"""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from whyred.logs.decoding import encoding_of

LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")  # only the first that exists counts
MAX_BYTES = 3 * 1024**2  # GitHub ignores a larger file
_FIELD = re.compile(r"(?:\\.|[^\s\\])+")
_OWNER = re.compile(r"@[\w.-]+(?:/[\w.-]+)?|[^@\s]+@[^@\s]+")


class OwnerRule(NamedTuple):
    segments: tuple[str, ...]
    owners: tuple[str, ...]  # none: the paths have no owner


def parse_codeowners(data: bytes) -> list[OwnerRule]:
    """Skip the lines that GitHub does not understand, as GitHub does."""
    if len(data) > MAX_BYTES:
        return []
    rules = []
    for line in data.decode(encoding_of(data), "replace").splitlines():
        fields = _FIELD.findall(re.split(r"(?:^|\s)#", line, maxsplit=1)[0])
        if fields and not fields[0].startswith("!") and all(map(_OWNER.fullmatch, fields[1:])):
            rules.append(OwnerRule(_segments(fields[0]), tuple(fields[1:])))
    return rules


def owners_of(paths: Iterable[str], rules: Sequence[OwnerRule]) -> tuple[str, ...]:
    """For each path, the last rule that matches decides."""
    owners: list[str] = []
    for path in paths:
        parts = path.split("/")
        owners += next((rule.owners for rule in reversed(rules) if _matches(rule.segments, parts)), ())
    return tuple(dict.fromkeys(owners))


def _segments(pattern: str) -> tuple[str, ...]:
    # Unlike .gitignore, there are no character ranges, and `docs/*` does not reach into folders.
    segments = re.sub(r"\\(.)", r"\1", pattern).replace("[", "[[]").strip("/").split("/")
    anywhere = [] if "/" in pattern.rstrip("/") else ["**"]
    if segments == [""]:
        return ("**",)
    if pattern.endswith("/"):
        return (*anywhere, *segments, "*", "**")
    return (*anywhere, *segments, *([] if segments[-1] == "*" else ["**"]))


def _matches(segments: Sequence[str], parts: Sequence[str]) -> bool:
    reached = {0}  # how many of the path's parts the segments so far can account for
    for segment in segments:
        if segment == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], segment)}
        if not reached:
            return False
    return len(parts) in reached
