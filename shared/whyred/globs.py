"""Globs for repository, branch and job names."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def is_glob(name: str) -> bool:
    return "*" in name or "?" in name


def matches_any(name: str, globs: Iterable[str]) -> bool:
    """Only `*` and `?` are special, since job names hold brackets. Letter case is ignored."""
    return any(fnmatchcase(name.lower(), glob.lower().replace("[", "[[]")) for glob in globs)
