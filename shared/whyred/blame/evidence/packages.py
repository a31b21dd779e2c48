"""A commit changes a dependency that the failure is about."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from whyred.blame.clues import Clues
from whyred.blame.common_words import COMMON_IN_PACKAGE_NAMES, IMPORT_NAMES, JAVA_PACKAGES
from whyred.blame.dependencies import PackageChange, package_changes
from whyred.blame.diffs import Edit
from whyred.blame.evidence.weights import DiffEvidence
from whyred.blame.names import file_name, folded, folder_of, is_distinctive
from whyred.category import Category

_MOST_CHANGES = 300  # of one commit; a lock file can move thousands
# What a build tool says about the plugin or the project's own package that it was running.
_REPORTER = re.compile(
    r"Failed to execute goal \S+|on project \S+|Rule \d+: \S+|\[Help \d\] http.*"
    r"|To see the full stack.*|Re-run Maven.*|mvn <\w+> -rf.*|^FAIL\s+\S+"
)
_FRAME = re.compile(r"\s*(?:\[\w+\]\s+)?(?:at |File \"|from )|\S*(?:site-packages|node_modules)/\S+:\d")
# An import path, a class name or a package's folder.
_QUALIFIED = re.compile(r"(?<![\w.@/:-])[@/]?[\w-]+(?:(?:[./]|::|/[.@])[\w$-]+)+")
_MODULE = re.compile(
    r"(?i)(?:module(?: named)?|crate|package|import|resolve|from|load such file --) [`'\"]?(@?[\w-]+)"
)
_INSTALLED = re.compile(r"(?:-packages|node_modules|/gems|registry/src/[^/]+|/pkg/mod|/repository)/(.*)")
_SOURCE_FILE = re.compile(r"\.(?:java|kt|scala|py|[cm]?[jt]sx?|go|rs|rb|php|cs|[ch](?:pp|c)?|xml|json)$")
# Errors that a library gives when it no longer fits the code or another library.
_INCOMPATIBLE = re.compile(
    r"NoClassDefFound|NoSuch(?:Method|Field)Error|ClassNotFound|AbstractMethod|UnsupportedClassVersion"
    r"|class file has wrong version|ERR_REQUIRE_ESM|ERR_PACKAGE_PATH|ERESOLVE|Enforcer"
)
_TOOLS = re.compile(
    r"plugin|lint|checkstyle|spotbugs|^(?:ruff|mypy|black|flake8|prettier|typescript|rubocop)$"
)


_BY_STEP = {"major": 30, "removed": 26, "minor": 21, "added": 17, "patch": 14}


@dataclass(frozen=True)
class _Passage:
    """A part of the output, and how much it counts that a package is named there."""

    share: float
    where: str
    text: str
    folded: str
    names: frozenset[tuple[str, ...]]  # each qualified name that is not the project's own, in its parts


def changed_packages(edits: Sequence[Edit], title: str, clues: Clues) -> Iterator[DiffEvidence]:
    changes = package_changes(edits, title)[:_MOST_CHANGES]
    passages = _passages(clues) if changes else []
    for change in changes:
        nearness = _nearness(change, clues)
        for passage in passages:
            weight, name = _link(change, passage)
            if weight:
                weighted = (weight + _BY_STEP[change.step] / 2 - 8) * passage.share * nearness
                reason = change.description + (f", and {passage.where} names `{name}`" if name else "")
                yield DiffEvidence(min(round(weighted), 100), "package", reason, change.path)
        yield _unlinked(change, clues, nearness)


@lru_cache(maxsize=1)  # every commit of a range is compared with the same clues
def _passages(clues: Clues) -> list[_Passage]:
    error = clues.text.split("\n")
    frames = [line for line in clues.nearby.lines if _FRAME.match(line)]
    details = [line for line in clues.nearby.lines if line not in frames]
    output = [line for line in clues.output if not _FRAME.match(line)]
    own = {
        part for path in clues.error.paths if _SOURCE_FILE.search(path) for part in _parts(folder_of(path))
    }
    return [
        _passage(1.15 if _INCOMPATIBLE.search(clues.text) else 1, "the error", error, own),
        _passage(0.9, "the output", details, own),
        # Frames are mostly those of the test runner, and a job's other lines may be about other causes.
        _passage(0.55, "the stack trace", frames, own),
        _passage(0.6 if clues.has_subject else 0.85, "the output", output, own),
    ]


def _passage(share: float, where: str, lines: Iterable[str], own: set[str]) -> _Passage:
    text = "\n".join(_REPORTER.sub(" ", line) for line in lines)
    names: set[tuple[str, ...]] = {(folded(name),) for name in _MODULE.findall(text)}
    for name in _QUALIFIED.findall(text):
        if installed := _INSTALLED.search(name):
            names.add(_parts(installed[1]))
        elif not _SOURCE_FILE.search(name):
            names.add(_parts(name))
    return _Passage(
        share, where, text, folded(text), frozenset(name for name in names if not own.issuperset(name))
    )


def _link(change: PackageChange, passage: _Passage) -> tuple[int, str]:
    """Return how firmly the passage names the package, and under which name if that is not its own."""
    artifact, text = change.artifact, passage.text
    if (java_package := JAVA_PACKAGES.get(artifact)) and java_package in text.replace("/", "."):
        return 85, java_package
    keywords, imported = _keywords(change), _import_names(artifact)
    if not any(word in passage.folded for word in (*_parts(artifact)[-1:], *keywords, *imported)):
        return 0, ""  # most changes end here
    spelt = re.sub(r"[-_.]+", "[-_.]", re.sub(r"[^\w.@/-]", ".", artifact))
    own_name = rf"(?i)(?<![\w.-]){spelt}(?!\w|-[a-z]|\.\w+[:(]\d)"
    version = rf"(?<![\d.]){re.escape(change.new or '')}(?!\d|\.\d)" if change.new else None
    if version and re.search(rf"{own_name}.{{0,12}}{version}|\b{spelt}{version}", text):
        return 98, ""
    # Packages that are released together share their version.
    for line in text.split("\n") if version and (change.new or "").count(".") > 1 else ():
        if version and re.search(version, line) and any(word in line.lower() for word in keywords):
            return 88, change.new or ""
    if any(name[0] in imported for name in passage.names) and is_distinctive(artifact):
        return 85, ""
    if re.search(own_name, text) and is_distinctive(artifact):
        # A name of one word may as well be a word of the sentence, or the tool that reports.
        is_sure = re.search(r"[-_./]", artifact) and not _TOOLS.search(artifact)
        is_quoted = re.search(rf"[`'\"]{spelt}[`'\"/]|\b{spelt}(?:==|@|>=| v?\d+\.\d)", text, re.IGNORECASE)
        if is_sure or is_quoted:
            return 82, ""
        if artifact.lower() not in COMMON_IN_PACKAGE_NAMES:
            return 50 if _TOOLS.search(artifact) else 65, ""
    return max((_shared_parts(change, keywords, name) for name in passage.names), default=(0, ""))


def _shared_parts(change: PackageChange, keywords: set[str], name: tuple[str, ...]) -> tuple[int, str]:
    """Match a package such as `org.acme.rocket:rocket-engine` to a class in `org.acme.rocket.fuel`."""
    group = _parts(change.name.rpartition(":")[0])
    in_artifact = keywords & set(_words(change.artifact)) & set(name)
    in_group = (keywords & set(name)) - in_artifact
    if not (in_artifact or in_group):
        return 0, ""
    is_in_group = len(group) > 1 and name[: len(group)] == group
    weight = (66 if in_artifact else 48) + 8 * min(len(in_artifact | in_group) - 1 + is_in_group, 2)
    return weight, max(sorted(in_artifact or in_group), key=len)


def _unlinked(change: PackageChange, clues: Clues, nearness: float) -> DiffEvidence:
    """Weigh a change that the output does not name, by how likely such a change is to break anything."""
    is_tool = bool(_TOOLS.search(change.artifact))
    weight = _BY_STEP[change.step] - (10 if is_tool else 0)
    if not is_tool and (clues.category == Category.DEPENDENCY or _INCOMPATIBLE.search(clues.text)):
        weight += 8
    reporters = " ".join([*_REPORTER.findall(clues.text), *clues.nearby.tools, clues.job]).lower()
    if is_tool and clues.category != Category.TEST and change.artifact.lower() in reporters:
        # A new version finds fault with old code, which a change elsewhere in the file seldom does.
        weight = 62 if clues.category == Category.LINT and clues.places else 42
        return DiffEvidence(weight, "package", f"{change.description}, which reports the error", change.path)
    return DiffEvidence(round(weight * nearness), "package", change.description, change.path)


def _nearness(change: PackageChange, clues: Clues) -> float:
    """A manifest counts for more in the module that fails, and for less in another."""
    folder = folder_of(change.path)
    if not folder or folder.startswith((".", "gradle")):
        return 1
    if f"{clues.directory}/".startswith(f"{folder}/") or any(f"{folder}/" in p for p in clues.error.paths):
        return 1.1
    modules = re.findall(r"on project ([\w.-]+)", "\n".join([clues.text, *clues.output]))
    if any(folded(module).endswith(folded(file_name(folder))) for module in modules):
        return 1.25
    return 0.6 if clues.directory else 0.9 if modules else 1


def _keywords(change: PackageChange) -> set[str]:
    """Return the parts of a package's name that few other packages share."""
    words = {*_words(change.name), *_parts(change.name), *_import_names(change.artifact)}
    return {word for word in words if is_distinctive(word) and word not in COMMON_IN_PACKAGE_NAMES}


def _import_names(artifact: str) -> set[str]:
    """A module is often named like its package, less a prefix or suffix for the language."""
    name = re.sub(r"/v\d+$", "", artifact.lower()).rpartition("/")[2]
    short = re.sub(r"^(?:python3?-|py(?=\w{3})|go-|node-)|[-.](?:py|python|rs|js|go|binary)$", "", name)
    return {folded(name), folded(short), IMPORT_NAMES.get(name, "")} - {"", *COMMON_IN_PACKAGE_NAMES}


def _parts(name: str) -> tuple[str, ...]:
    return tuple(folded(part) for part in re.split(r"[./:@$]+", name) if part)


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z][a-z0-9]*", name.lower())
