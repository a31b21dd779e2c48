"""A commit changes what a job runs on or with: its workflow, image, scripts, tools or addresses."""

import re
from collections.abc import Iterator, Sequence

from whyred.blame.clues import Clues
from whyred.blame.diffs import Edit
from whyred.blame.evidence.weights import DiffEvidence
from whyred.blame.names import WORD, file_name, folded
from whyred.category import Category

_VERSION = re.compile(r"(?<![\w.])v?\d+(?:\.\d+)+[\w+-]*|(?<=[@:])v?\d+(?![\w.])")
_SETUP_KINDS = ("workflow", "image", "script")


def changed_tools(edits: Sequence[Edit], clues: Clues) -> Iterator[DiffEvidence]:
    """Find tools that a script installs or configures, and that the failure names."""
    # A tool that reports an error in the project's code is not what the error is about.
    share = 0.55 if clues.has_subject else 1
    tools = dict.fromkeys(clues.error.words & clues.error.tools, share)
    tools = dict.fromkeys(clues.nearby.words & clues.nearby.tools, 0.55) | tools
    for edit in edits:
        if edit.kind in _SETUP_KINDS:
            before, after = _versions(edit.removed), _versions(edit.added)
            for tool, weight in tools.items():
                if change := _tool_change(tool, before.get(_bare(tool)), after.get(_bare(tool)), edit.path):
                    yield DiffEvidence(round(change[0] * weight), "tool", change[1], edit.path)


def _tool_change(tool: str, old: str | None, new: str | None, path: str) -> tuple[int, str] | None:
    if old and new and old != new:
        return 90, f"moves `{tool}` from {old} to {new} in `{path}`"
    if old is not None and new is not None:
        return 45, f"changes a line with `{tool}` in `{path}`"
    if old is not None:
        return 72, f"removes `{tool}` from `{path}`"
    if new is not None:
        return 72 if new else 55, f"adds `{tool}` to `{path}`"
    if {_bare(tool), _bare(tool) + "rc"} & set(map(_bare, re.findall(r"[A-Za-z]+", file_name(path)))):
        return 60, f"changes `{path}`, which sets up `{tool}`"
    return None


def _versions(lines: Sequence[str]) -> dict[str, str]:
    """Return each word of the lines, with the version that follows it or else an empty string."""
    versions: dict[str, str] = {}
    for line in lines:
        for word in WORD.finditer(line):
            version = _VERSION.search(line, word.end(), word.end() + 60)
            versions[_bare(word[0])] = versions.get(_bare(word[0])) or (version[0] if version else "")
    return versions


def _bare(tool: str) -> str:
    return folded(re.sub(r"^(?:python3?-|setup-|lib(?=\w{3}))|[-_](?:dev|action|version)$", "", tool.lower()))


def new_addresses(edits: Sequence[Edit], clues: Clues) -> Iterator[DiffEvidence]:
    for address in clues.addresses:
        whole = re.compile(rf"(?<![\w.-]){re.escape(address)}(?![\w-])")
        for edit in edits:
            is_new = any(map(whole.search, edit.added)) and not any(map(whole.search, edit.removed))
            # A lock file repeats its registry's host for every package.
            if is_new and ("/" in address or edit.kind != "manifest"):
                yield DiffEvidence(72, "address", f"adds `{address}` to `{edit.path}`", edit.path)


def new_resources(edits: Sequence[Edit], clues: Clues) -> Iterator[DiffEvidence]:
    """Find an image, a runner label or the like that an infrastructure error quotes and the commit adds."""
    names = re.findall(r"(?<![\w/.:-])\w+(?:[/.:-]\w+)+", clues.text)
    specific = [name for name in names if re.search(r"[a-z]{3}.*[/:-].*\d|[a-z]{3}/[\w.-]+:\w", name)]
    for edit in edits:
        before, after = "\n".join(edit.removed), "\n".join(edit.added)
        for name in specific if edit.kind in _SETUP_KINDS else ():
            if name in after and name not in before:
                yield DiffEvidence(72, "address", f"adds `{name}` to `{edit.path}`", edit.path)


def changed_setup(edits: Sequence[Edit], clues: Clues) -> Iterator[DiffEvidence]:
    """Find changes that reach every job. Only one to the failing workflow is as much as a hint."""
    for edit in edits:
        path = edit.path
        if edit.is_cosmetic:
            continue
        if path == clues.workflow_path:
            weights = {Category.CONFIG: 60, Category.UNKNOWN: 42, Category.TIMEOUT: 42}
            reason = f"changes the failing workflow, `{path}`"
            yield DiffEvidence(weights.get(clues.category, 25), "setup", reason, path)
        elif edit.kind == "workflow" and not path.startswith(".github/workflows/"):
            yield DiffEvidence(20, "setup", f"changes the action `{path}`", path)
        elif edit.kind == "image":
            yield DiffEvidence(15, "setup", f"changes the image in `{path}`", path)
        elif edit.kind == "manifest":
            weight = 25 if clues.category == Category.DEPENDENCY else 10
            yield DiffEvidence(weight, "package", f"changes `{path}`", path)
        elif edit.kind == "script" and re.match(r"\.?ci/", path):
            yield DiffEvidence(18, "setup", f"changes the CI script `{path}`", path)
