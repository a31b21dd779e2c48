"""A commit's changes, and what kind of file each is made in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from whyred.model.base import Model

Kind = Literal["workflow", "image", "pins", "docs", "script", "code"]
Lines = frozenset[tuple[str, tuple[str, ...], tuple[str, ...]]]  # each path, with lines removed and added

_KINDS: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("workflow", re.compile(r"^\.github/workflows/|(?:^|/)action\.ya?ml$")),
    (
        "image",
        re.compile(r"(?:^|[/.])(?:docker|container)file[\w.-]*$|(?:^|/)(?:docker-)?compose[\w.-]*\.ya?ml$"),
    ),
    (
        "pins",
        re.compile(
            r"(?:requirements|constraints)[\w./-]*\.(?:txt|in)$|[.-]lock(?:\.json|\.yaml|file|b)?$|pins?/[^/]+$"
            r"|\.(?:gemspec|csproj|fsproj|cabal|versions\.toml)$|(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)"
            r"|pipfile|environment[\w-]*\.ya?ml|package\.json|go\.(?:mod|sum)|cargo\.toml|gemfile|pom\.xml"
            r"|build\.(?:gradle(?:\.kts)?|sbt)|gradle(?:-wrapper)?\.properties|composer\.json|mix\.exs"
            r"|pubspec\.yaml|package\.(?:swift|resolved)|podfile|conanfile\.\w+|vcpkg\.json|module\.bazel"
            r"|directory\.packages\.props|global\.json|rust-toolchain(?:\.toml)?|\.tool-versions|\.nvmrc"
            r"|\.\w+-?version|\.?mise\.toml|\.gitmodules|\.pre-commit-config\.yaml)$"
        ),
    ),
    (
        "docs",
        re.compile(
            r"\.(?:md|mdx|rst|adoc|svg|png|jpe?g)$|(?:^|/)(?:changelog|license|authors|news)(?:\.txt)?$"
        ),
    ),
    (
        "script",
        re.compile(
            r"^\.?ci/|^\.github/|\.(?:sh|bash|ps1|bat|cmd|mk|cmake|bzl|nix|ini|cfg|toml|ya?ml)$"
            r"|(?:^|/)(?:makefile|justfile|cmakelists\.txt|noxfile\.py|\.\w+rc(?:\.\w+)?|\w+\.config\.\w+|tsconfig[\w.]*)$"
        ),
    ),
)
_COMMENT = re.compile(r"\s*(?:#(?:\s|$|#)|//|/\*|\*(?:\s|/|$)|<!--|--\s)")
_VERSION_FIELD = re.compile(r"""\s*["<]?(?:version|rev|ref|tag|newTag)\b""")
_LONGEST_LINE = 400


class FileChange(Model):
    path: str
    status: str = "modified"  # GitHub's word: also "added", "removed", "renamed"
    previous: str | None = None
    patch: str = ""


class Diff(Model):
    title: str = ""
    author: str | None = None
    is_merge: bool = False
    files: tuple[FileChange, ...] = ()


def changed_lines(diff: Diff) -> Lines:
    """Empty unless every file's patch is known."""

    def signed(change: FileChange, sign: str) -> tuple[str, ...]:
        return tuple(line[1:] for line in change.patch.split("\n") if line.startswith(sign))

    known = diff.files if all(change.patch for change in diff.files) else ()
    return frozenset((change.path, signed(change, "-"), signed(change, "+")) for change in known)


@dataclass(frozen=True)
class Edit:
    """One file's patch, read for evidence. Comments break nothing, so they are left out."""

    change: FileChange

    @cached_property
    def kind(self) -> Kind:
        path = self.change.path.lower()
        return next((kind for kind, pattern in _KINDS if pattern.search(path)), "code")

    @cached_property
    def removed(self) -> list[str]:
        return list(self._lines("-"))

    @cached_property
    def added(self) -> list[str]:
        return list(self._lines("+"))

    @property
    def is_cosmetic(self) -> bool:
        """Only comments and blank lines changed."""
        is_read = self.kind != "docs" and self.change.status == "modified" and bool(self.change.patch)
        return is_read and not (self.added or self.removed)

    @cached_property
    def scopes(self) -> list[str]:
        """The functions or classes that git names at the head of each hunk."""
        heads = (line for line in self.change.patch.split("\n") if line.startswith("@@"))
        return [head[2:].partition("@@")[2][:_LONGEST_LINE] for head in heads]

    def _lines(self, sign: str) -> Iterator[str]:
        above = ""
        for line in self.change.patch.split("\n") if self.kind != "docs" else ():
            text = line[1 : _LONGEST_LINE + 1].rstrip()
            if line.startswith(sign) and text.strip() and not _COMMENT.match(text):
                # Lock files name a package on one line and give its version on the next.
                is_version = self.kind != "code" and _VERSION_FIELD.match(text)
                yield f"{above} {text}" if is_version else text
            elif line.startswith(" "):
                above = text
