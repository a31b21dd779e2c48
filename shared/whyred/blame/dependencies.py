"""Reads which packages a commit adds, removes or moves to another version."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from whyred.blame.diffs import Edit

_VERSION = r"[\s^~=<>!]{0,4}v?(?P<version>\d[\w.+!-]{0,60})"
_NAME = r"(?P<name>@?\w[\w./-]{0,120}?)"
_COORDINATES = r"(?P<name>[\w.-]{1,100}:[\w.-]{1,100})"
# A package and its version on one line. The first pattern that matches counts.
_ONE_LINE = tuple(
    re.compile(pattern)
    for pattern in (
        rf"[\"']{_COORDINATES}(?::{_VERSION}|[\"'].*version = \"(?P<pinned>\d[^\"]*))",  # Gradle
        rf"group: *[\"'](?P<group>[\w.-]+)[\"'], *name: *[\"']{_NAME}[\"'], *version: *[\"']{_VERSION}",
        rf"\"(?P<group>[\w.-]+)\" %+ \"{_NAME}\" % \"{_VERSION}",  # sbt
        rf"[\"']{_NAME}[\"']\)? version [\"']{_VERSION}",  # a Gradle plugin
        rf"Include=\"{_NAME}\" Version=\"{_VERSION}",  # NuGet
        rf"^\s*(?:require )?(?P<name>[\w-]+(?:\.[\w-]+)+/\S{{1,120}}) (?=v){_VERSION}",  # Go
        rf"uses: *{_NAME}@{_VERSION}",  # an action
        rf"(?:FROM|image:) +(?:--\S+ )?{_NAME}:{_VERSION}",
        rf"^\s*(?:gem|pod|\w+\.add_\w*dependency)[ (][\"']{_NAME}[\"'](?:, *[\"']{_VERSION})?",
        rf"^\s*{_NAME} \({_VERSION}\)$",  # Gemfile.lock
        rf"^\s*['/]?{_NAME}[@/](?P<version>\d+\.\d[\w.+-]*)(?:\(.*\))?'?:",  # pnpm
        rf"^\s*{_NAME} *= *\{{.*\bversion *= *\"{_VERSION}",  # Cargo, Poetry
        rf"^\s*\{{:{_NAME}, *\"{_VERSION}",  # Mix
        # npm, pip, Cargo, properties and the like: a name, an operator and a version.
        rf"^\s*(?:- |\w+ |ext\.)?[\"']?{_NAME}(?:\[[\w, -]*\])?[\"']? *[:=<>~!]+ *[\"']?{_VERSION}",
        rf"^(?P<name>[a-z][\w-]*) {_VERSION}$",  # .tool-versions, and `go 1.22`
    )
)
# Lock files name a package on one line and give its version on a later one.
_HEADING = re.compile(
    r"^\s*(?:\"?name\"? *[=:] *\"(?P<quoted>[^\"]+)\"|\"(?:.*node_modules/)?(?P<key>[^\"]+)\": \{$"
    r"|\[(?:.*\.)?[\w-]*dependencies\.(?P<table>[\w-]+)\]|- repo: \S*/(?P<repository>[\w.-]+))"
    r"|^\"?(?P<yarn>@?[^@\s\"]+)@.*:$"
)
_VERSION_FIELD = re.compile(rf"^\s*\"?(?:version|rev)\"? *[=:]? *[\"']?{_VERSION}")
_DIGEST = re.compile(r"[0-9a-f]{32,}")  # a lock file's `checksum` is no package
_BARE_REQUIREMENT = re.compile(
    r"^\s*(?P<quote>[\"']?)(?P<name>[A-Za-z][\w.-]+)(?:\[[\w, -]*\])?(?P=quote),?$"
)
_XML_FIELD = re.compile(r"<(?P<tag>[\w.-]+)>(?P<value>[^<]*)</(?P=tag)>")
_PROJECT_TAGS = re.compile(r"<(?:modelVersion|packaging|name|description)>")
_VERSION_AFFIX = re.compile(r"(?i)^(?:versions?|ver)[._-]|[._-]?(?:version|ver)$")
# How Dependabot and Renovate title their commits.
_BOT_TITLE = re.compile(
    r"(?i)\b(?:bump|update|upgrade) (?:dependency |module |rust crate |plugin )?(?P<name>\S+)"
    r"(?: requirement)?(?: from v?(?P<old>\d\S*))? to v?(?P<new>\d\S*)"
)


class PackageChange(NamedTuple):
    name: str  # as its manifest spells it; for Maven, `group:artifact` where the group is known
    old: str | None  # None: it is added. Empty: it has no version
    new: str | None  # None: it is removed
    path: str

    @property
    def artifact(self) -> str:
        return self.name.rpartition(":")[2]

    @property
    def step(self) -> Literal["added", "removed", "major", "minor", "patch"]:
        """How far it moves, by the rules of semantic versioning."""
        if self.old is None or self.new is None:
            return "added" if self.old is None else "removed"
        old, new = _numbers(self.old), _numbers(self.new)
        if old[:1] != new[:1] and old and new and len(new[0]) < 4:  # a date promises nothing either way
            return "major"
        return "minor" if old[:2] != new[:2] else "patch"

    @property
    def description(self) -> str:
        if self.old is None:
            return f"adds `{self.artifact}` to `{self.path}`"
        if self.new is None:
            return f"removes `{self.artifact}` from `{self.path}`"
        versions = f"from {self.old or 'any version'} to {self.new or 'any version'}"
        return f"moves `{self.artifact}` {versions} in `{self.path}`"


def package_changes(edits: Sequence[Edit], title: str = "") -> list[PackageChange]:
    changes = [change for edit in edits for change in _changes_in(edit)]
    manifest = next((edit.path for edit in edits if edit.kind == "manifest"), None)
    bump = _BOT_TITLE.search(title)
    if bump is None or manifest is None:
        return changes
    # The title knows the package where the patch has only a property's name, or is too large to be given.
    name = _VERSION_AFFIX.sub("", bump["name"])
    if any(name in (change.name, change.artifact) for change in changes):
        return changes
    same = next((change for change in changes if (change.new or "").startswith(bump["new"])), None)
    named = (
        same._replace(name=name) if same else PackageChange(name, bump["old"] or "", bump["new"], manifest)
    )
    return [named, *changes]


def _changes_in(edit: Edit) -> Iterator[PackageChange]:
    if edit.kind not in ("manifest", "workflow", "image"):
        return
    before, after = _versions(edit, without="+"), _versions(edit, without="-")
    for name in {**before, **after}:
        old, new = before.get(name, set()), after.get(name, set())
        # A snapshot is the project's own version, which every release moves.
        if old != new and not any("SNAPSHOT" in version for version in old ^ new):
            yield PackageChange(
                name, max(old - new or old, default=None), max(new - old or new, default=None), edit.path
            )


def _versions(edit: Edit, *, without: str) -> dict[str, set[str]]:
    """Return the packages that one side of the patch lists, unchanged lines included."""
    found: dict[str, set[str]] = {}
    for hunk in edit.hunks:
        lines = [line.text for line in hunk.lines if line.sign != without]
        for name, version in _in_xml(lines) if edit.path.endswith(".xml") else _in_text(lines, edit):
            found.setdefault(name, set()).add(version)
    return found


def _in_xml(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    for element in re.split(
        r"</?(?:dependency|plugin|parent|extension|path)>|<exclusions>", "\n".join(lines)
    ):
        fields = {found["tag"]: found["value"] for found in reversed(list(_XML_FIELD.finditer(element)))}
        if "artifactId" in fields and not _PROJECT_TAGS.search(element):
            name = ":".join(filter(None, (fields.get("groupId"), fields["artifactId"])))
            version = fields.get("version", "")
            yield name, version if version[:1].isdigit() else ""
        for tag, value in fields.items():
            if tag not in ("version", "modelVersion") and re.match(r"\d+\.\d", value):
                yield _VERSION_AFFIX.sub("", tag), value


def _in_text(lines: Iterable[str], edit: Edit) -> Iterator[tuple[str, str]]:
    is_manifest, is_lock = edit.kind == "manifest", "lock" in edit.path.rpartition("/")[2].lower()
    is_python = re.search(r"(?:\.txt|\.in|pyproject\.toml|setup\.\w+)$", edit.path)
    heading = ""
    for line in lines:
        if line.lstrip().startswith(("#", "//")):
            continue
        if field := _VERSION_FIELD.match(line):
            if heading:
                yield heading, field["version"]
            heading = ""
        elif named := _HEADING.match(line):
            # Outside a lock file, `name` is the project's own.
            heading = "" if named["quoted"] and not is_lock else next(filter(None, named.groups()))
        elif entry := next(filter(None, (pattern.search(line) for pattern in _ONE_LINE)), None):
            fields = entry.groupdict()
            name = ":".join(filter(None, (fields.get("group"), _VERSION_AFFIX.sub("", fields["name"]))))
            version = fields["version"] or fields.get("pinned") or ""
            if _DIGEST.fullmatch(version) and is_lock:
                continue
            if name and (is_manifest or re.search(r"uses:|FROM|image:|(?i:version)", line)):
                yield name, version
        elif is_python and (bare := _BARE_REQUIREMENT.match(line)):
            yield bare["name"], ""


def _numbers(version: str) -> list[str]:
    """Before 1.0, the second number is the major one."""
    return re.findall(r"\d+", version.removeprefix("0."))
