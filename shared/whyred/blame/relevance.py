"""Whether a commit could have caused a failure at all, whatever the evidence against it."""

import re
from collections.abc import Mapping

from whyred.blame.clues import Clues
from whyred.blame.diffs import ChangedLines, Diff, Edit, changed_lines
from whyred.blame.workflows import WorkflowFile
from whyred.category import Category

_MOST_FILES_LISTED = 300  # GitHub lists no more of one commit at a time
_FRONT_END = re.compile(r"\.(?:s?css|sass|less|[jt]sx|vue|svelte)$")
_BACK_END = re.compile(r"\.(?:py|go|rs|java|kt|[ch](?:pp|c)?)$")
_OF_AN_INSTALLER = re.compile(
    r"(?i)resolv|distribution|requirement|lock|dependenc|package|artifact|version|registry|wheel|npm|\bgem"
)
_FAILED_IMPORT = re.compile(
    r"(?i)no module named|ImportError|cannot (?:load such file|find (?:module|package))"
)
_READS_DOCS = re.compile(r"(?i)\b(?:docs?|doctests?|sphinx|mkdocs|markdown\w*|spell\w*|links?|site|book)\b")


def could_matter(diff: Diff, clues: Clues, workflow: WorkflowFile | None = None) -> bool:
    """A commit whose files are not all known could."""
    if not 0 < len(diff.files) < _MOST_FILES_LISTED:
        return True
    return any(_could_matter(Edit(change), clues, workflow) for change in diff.files)


def _could_matter(edit: Edit, clues: Clues, workflow: WorkflowFile | None) -> bool:
    if edit.path == clues.workflow_path:
        return not edit.is_cosmetic
    if workflow and edit.path.startswith(".github/workflows/"):
        return edit.path in workflow.calls
    if workflow and not any(map(workflow.watches, {edit.path, edit.change.previous or edit.path})):
        return False
    if clues.category == Category.LINT:  # linters read documentation and comments too
        return edit.kind != "housekeeping" and (edit.kind != "docs" or not clues.has_subject)
    if edit.kind == "docs":
        return bool(_READS_DOCS.search(f"{clues.job} {clues.text}"))
    if _is_installing(clues):  # that reads no source code
        return edit.kind not in ("code", "housekeeping")
    if _FRONT_END.search(edit.path) and clues.is_elsewhere(edit.path) and _BACK_END.search(clues.file):
        return False
    return edit.kind != "housekeeping" and not (edit.is_cosmetic and clues.category == Category.TEST)


def _is_installing(clues: Clues) -> bool:
    """The project's own code can fail for want of a module too."""
    if clues.category != Category.DEPENDENCY or clues.has_subject:
        return False
    return bool(_OF_AN_INSTALLER.search(clues.text)) and not _FAILED_IMPORT.search(clues.text)


def reverted_within(diffs: Mapping[str, Diff]) -> dict[str, str]:
    """Return the revert of each commit that was reverted within `diffs`, which are given newest first."""
    reverts: dict[str, str] = {}
    in_effect: dict[ChangedLines, list[str]] = {}
    for sha in reversed(list(diffs)):
        if lines := changed_lines(diffs[sha]):
            opposite = frozenset((path, added, removed) for path, removed, added in lines)
            if opposite != lines and opposite in in_effect:
                reverts |= dict.fromkeys(in_effect.pop(opposite), sha)
            else:
                in_effect.setdefault(lines, []).append(sha)  # a merge, and the commit that it brings in
    return reverts
