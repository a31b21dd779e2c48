"""Recognises a fix that is a revert, from the titles that git and GitHub give reverts."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from whyred.model.repository import Commit

_REVERT = re.compile(
    r"(?:\[[^\]]*\] *)?(?:revert(?:s|ed|ing)?\b|back(?:ed)? ?out\b)(?:\([^)]*\))?:? *(.*)", re.I
)
_MERGED_REVERT = re.compile(r"Merge pull request #\d+ from \S+/revert-(\d+)-")
_PULL_SUFFIX = re.compile(r" \(#\d+\)$")
_SHORTEST_TITLE = 4


class RevertCommit(NamedTuple):
    sha: str | None  # of the commit that was reverted, where the title tells


def find_revert(fixing: Sequence[Commit], breaking: Sequence[Commit]) -> RevertCommit | None:
    """Return None if no revert explains the fix.

    `fixing` are the commits between the last failure and the first pass, and `breaking` those between the
    last pass and the first failure.
    """
    targets = [target for commit in fixing if (target := _reverted_by(commit.title)) is not None]
    for target in targets:
        if named := [commit for commit in breaking if _is_named(commit, target)]:
            return RevertCommit(named[0].sha if len(named) == 1 else None)
    # A revert of something else is no more the fix than any commit beside it.
    return RevertCommit(None) if targets and len(targets) == len(fixing) else None


def is_revert(commit: Commit) -> bool:
    return _reverted_by(commit.title) is not None


def _reverted_by(title: str) -> str | None:
    if merged := _MERGED_REVERT.match(title):
        return f"#{merged[1]}"
    match = _REVERT.match(title)
    return _PULL_SUFFIX.sub("", match[1]) if match else None


def _is_named(commit: Commit, target: str) -> bool:
    """A revert names its target by title, by pull request or by hash."""
    title = _PULL_SUFFIX.sub("", commit.title)
    if len(title) >= _SHORTEST_TITLE and title == _PULL_SUFFIX.sub(
        "", target.removeprefix('"').removesuffix('"')
    ):
        return True
    pulls = set(re.findall(r"#\d+", target)) & set(re.findall(r"#\d+", commit.title))
    return bool(pulls) or any(commit.sha.startswith(sha) for sha in re.findall(r"\b[0-9a-f]{7,40}\b", target))
