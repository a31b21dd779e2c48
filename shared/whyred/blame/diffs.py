"""A commit's changes, and what kind of file each is made in."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from whyred.model.base import Model

FileKind = Literal["workflow", "image", "manifest", "docs", "housekeeping", "script", "code"]
ChangedLines = frozenset[tuple[str, tuple[str, ...], tuple[str, ...]]]  # path, lines removed, lines added

# The first pattern that matches a path in lower case gives its kind.
_KINDS: tuple[tuple[FileKind, str], ...] = (
    ("workflow", r"^\.github/workflows/|(?:^|/)action\.ya?ml$"),
    (
        "housekeeping",
        r"^\.github/(?:dependabot\.ya?ml$|funding\.yml$|issue_template/|pull_request_template)"
        r"|(?:^|/)(?:codeowners|maintainers|\.mailmap|\.?renovate(?:rc)?\.json5?|\.git-blame-ignore-revs)$",
    ),
    ("image", r"(?:^|[/.])(?:docker|container)file[\w.-]*$|(?:^|/)(?:docker-)?compose[\w.-]*\.ya?ml$"),
    (
        "manifest",
        r"(?:requirements|constraints)[\w./-]*\.(?:txt|in)$|[.-]lock(?:\.json|\.yaml|file|b)?$|pins?/[^/]+$"
        r"|\.(?:gemspec|csproj|fsproj|cabal|versions\.toml|gradle(?:\.kts)?|sbt)$"
        r"|(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|pipfile|environment[\w-]*\.ya?ml|package\.json"
        r"|go\.(?:mod|sum)|cargo\.toml|gemfile|pom\.xml|gradle(?:-wrapper)?\.properties|composer\.json"
        r"|mix\.exs|pubspec\.yaml|package\.(?:swift|resolved)|podfile|conanfile\.\w+|vcpkg\.json"
        r"|module\.bazel|directory\.packages\.props|global\.json|rust-toolchain(?:\.toml)?|\.tool-versions"
        r"|\.nvmrc|\.\w+-?version|\.?mise\.toml|\.gitmodules|\.pre-commit-config\.yaml)$",
    ),
    # Tests read these, whatever their format.
    (
        "code",
        r"(?:^|/)(?:tests?|testdata|_*fixtures_*|[\w.-]*snapshots_*|golden|resources)/.*\.(?:md|svg|png)$",
    ),
    (
        "docs",
        r"\.(?:md|mdx|rst|adoc|svg|png|jpe?g|gif)$|^docs?/.*\.txt$"
        r"|(?:^|/)(?:readme|changelog|changes|licen[cs]e|copying|notice|authors|contributors|news)(?:\.txt)?$",
    ),
    (
        "script",
        r"^\.?ci/|^\.github/|\.(?:sh|bash|ps1|bat|cmd|mk|cmake|bzl|nix|ini|cfg|toml|ya?ml)$"
        r"|(?:^|/)(?:makefile|justfile|cmakelists\.txt|meson\.build|noxfile\.py|\.\w+rc(?:\.\w+)?"
        r"|\w+\.config\.\w+|tsconfig[\w.]*)$",
    ),
)
_COMMENT = re.compile(r"\s*(?:#(?:\s|$|#)|//|/\*|\*(?:\s|/|$)|<!--|--\s)")
# These look like comments, but tools obey them.
_DIRECTIVE = re.compile(
    r"//go:|// ?\+build|@ts-|@(?:jest|vitest)-environment|/// <reference|frozen_string_lit"
)
_HUNK_HEAD = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@(.*)")
_LONGEST_LINE = 400


class FileChange(Model):
    path: str
    status: str = "modified"  # or "added", "removed", "renamed"
    previous: str | None = None  # its path before it was renamed
    patch: str = ""  # empty or cut short if the change is large


class Diff(Model):
    title: str = ""
    author: str | None = None
    is_merge: bool = False
    files: tuple[FileChange, ...] = ()


class PatchLine(NamedTuple):
    sign: str  # "+", "-" or " "
    text: str
    old: int  # its number before the change; for an added line, that of the next old line
    new: int  # its number after the change; for a removed line, that of the next new line


class Hunk(NamedTuple):
    scope: str  # the function or class that git names in the hunk's header
    lines: list[PatchLine]


def file_kind(path: str) -> FileKind:
    return next((kind for kind, pattern in _KINDS if re.search(pattern, path.lower())), "code")


def changed_lines(diff: Diff) -> ChangedLines:
    """Return everything that the commit changes, or nothing if the patch of some file is not known."""

    def signed(change: FileChange, sign: str) -> tuple[str, ...]:
        return tuple(line[1:] for line in change.patch.split("\n") if line.startswith(sign))

    known = diff.files if all(change.patch for change in diff.files) else ()
    return frozenset((change.path, signed(change, "-"), signed(change, "+")) for change in known)


@dataclass(frozen=True)
class Edit:
    """One file's patch, parsed."""

    change: FileChange

    @property
    def path(self) -> str:
        return self.change.path

    @cached_property
    def kind(self) -> FileKind:
        return file_kind(self.path)

    @cached_property
    def hunks(self) -> list[Hunk]:
        hunks: list[Hunk] = []
        old = new = 0
        for line in self.change.patch.split("\n"):
            if head := _HUNK_HEAD.match(line):
                old, new = int(head[1]), int(head[2])
                hunks.append(Hunk(head[3][:_LONGEST_LINE], []))
            elif hunks and not line.startswith("\\"):
                sign = line[:1] or " "
                hunks[-1].lines.append(PatchLine(sign, line[1 : _LONGEST_LINE + 1].rstrip(), old, new))
                old, new = old + (sign != "+"), new + (sign != "-")
        return hunks

    @cached_property
    def lines(self) -> list[PatchLine]:
        return [line for hunk in self.hunks for line in hunk.lines]

    @cached_property
    def removed(self) -> list[str]:
        """The lines of code that it removes: no comments, blank lines or documentation."""
        return self._code("-")

    @cached_property
    def added(self) -> list[str]:
        return self._code("+")

    @property
    def is_cosmetic(self) -> bool:
        """Whether only comments and blank lines changed."""
        is_read = self.kind != "docs" and self.change.status == "modified" and bool(self.hunks)
        return is_read and not (self.added or self.removed)

    def line_before(self, number: int) -> int | None:
        """Return the number that a line had before this change, or None if this change wrote it."""
        if self.change.status == "added":
            return None
        shift = 0
        for line in self.lines:
            if line.new > number:
                break
            if line.new == number and line.sign != "-":
                return None if line.sign == "+" else line.old
            shift += {"+": -1, "-": 1}.get(line.sign, 0)
        return number + shift

    def _code(self, sign: str) -> list[str]:
        texts = (line.text for line in self.lines if line.sign == sign and self.kind != "docs")
        return [text for text in texts if text and (not _COMMENT.match(text) or _DIRECTIVE.search(text))]
