"""A commit touches a file that the failure names, or one that goes with it. Alone, that is only a hint."""

import re
from collections.abc import Iterator, Sequence

from whyred.blame.clues import Clues, Mentions
from whyred.blame.common_words import COMMON_STEMS
from whyred.blame.diffs import Edit
from whyred.blame.evidence.weights import DiffEvidence
from whyred.blame.names import (
    file_name,
    folded,
    folder_of,
    has_common_name,
    is_distinctive,
    path_match,
    stem_of,
    words_of,
)
from whyred.blame.shapes import only_adds_definitions

_VERBS = {"removed": "deletes", "renamed": "moves", "added": "adds"}
_ELSEWHERE = 0.4  # the share that is left if the file is outside the folder in which the job runs
_NEW_DEFINITIONS = 0.25  # the share that is left of a hint if the file's old code stays as it was


def named_files(edits: Sequence[Edit], clues: Clues) -> Iterator[DiffEvidence]:
    for edit in edits:
        change = edit.change
        for path in dict.fromkeys((change.previous or change.path, change.path)):
            is_gone = change.status == "removed" or path != change.path
            # Every tool reads the manifest, and many name it in their errors.
            in_error = 90 if is_gone else 35 if edit.kind == "manifest" else 58 * _share(edit)
            for mentions, weight, where in (
                (clues.error, in_error, "the error"),
                (clues.nearby, in_error * 0.8, "the output"),
            ):
                if sureness := names_file(mentions, path, clues):
                    reason = f"{_VERBS.get(change.status, 'changes')} `{path}`, which {where} names"
                    yield DiffEvidence(round(weight * sureness), "file", reason, change.path)


def names_file(mentions: Mentions, path: str, clues: Clues) -> float:
    """Return how sure it is, from 0 to 1, that this part of the output names the file."""
    sureness = max((is_file(printed, path, clues) for printed in mentions.paths), default=0)
    module = "/".join(re.sub(r"(?:/(?:__init__|index|mod))?\.\w+$", "", path).split("/")[-2:])
    if "/" in module and any(f"/{module}/" in name for name in mentions.modules):
        return max(sureness, 0.6 if has_common_name(path) else 0.9)
    return sureness


def is_named_anywhere(path: str, clues: Clues) -> bool:
    return bool(names_file(clues.error, path, clues) or names_file(clues.nearby, path, clues))


def is_file(printed: str, path: str, clues: Clues) -> float:
    """As `path_match`, but a namesake in another part of a monorepo counts for little."""
    if clues.directory is None or printed == path or printed.endswith(f"/{path}"):
        return path_match(printed, path)
    if path == f"{clues.directory}/{printed}":
        return 1
    # A relative import of another package begins with that package's own folder.
    is_imported = "/" in printed and any(
        path.startswith(f"{clues.directory[:end]}{printed}") for end in _folder_ends(clues.directory)
    )
    return path_match(printed, path) * (_ELSEWHERE if clues.is_elsewhere(path) and not is_imported else 1)


def _folder_ends(directory: str) -> list[int]:
    return [slash.end() for slash in re.finditer("/", directory)]


def _share(edit: Edit) -> float:
    return _NEW_DEFINITIONS if only_adds_definitions(edit) else 1


def related_files(edits: Sequence[Edit], clues: Clues) -> Iterator[DiffEvidence]:
    for edit in edits:
        if edit.kind in ("code", "script"):
            share = _share(edit) * (_ELSEWHERE if clues.is_elsewhere(edit.path) else 1)
            by_name = _by_name(edit.path, clues) if edit.kind == "code" else ()
            for weight, relation in (*_by_folder(edit.path, clues), *by_name):
                reason = f"changes `{edit.path}`, {relation}"
                yield DiffEvidence(round(weight * share), "module", reason, edit.path)


def _by_folder(path: str, clues: Clues) -> Iterator[tuple[int, str]]:
    folder = folder_of(path)
    is_named = any(is_file(printed, path, clues) for printed in clues.error.paths)
    if clues.directory and path.startswith(f"{clues.directory}/"):
        yield 22, "under the folder in which the job runs"
    for printed in clues.error.paths | (clues.nearby.paths if path.endswith(".go") else frozenset()):
        if path.endswith(".go") and folder and printed.endswith(f"/{folder}") and not is_named:
            yield 45, "in the package that fails"
        elif "/" in folder and f"/{folder_of(printed)}".endswith(f"/{folder}") and not is_named:
            yield 30, "beside the file that fails"


def _by_name(path: str, clues: Clues) -> Iterator[tuple[int, str]]:
    stem = stem_of(path)
    if test := clues.subjects.get(folded(file_name(folder_of(path)))):
        yield 42, f"in the package that `{test}` tests"
    if stem.lower() in COMMON_STEMS:
        return
    if test := clues.subjects.get(folded(stem)):
        yield 55, f"which `{test}` tests"
    for name in map(file_name, clues.error.paths):
        if "." in name and stem_of(name) == stem and name != file_name(path):
            yield 45, f"which goes with `{name}`"
    if any(folded(stem) == folded(name) for name in clues.error.symbols):
        yield 48, f"and the error names `{stem}`"
    for test in clues.tests if len(stem) > 3 and is_distinctive(stem) else ():
        if stem.lower() in words_of(test):
            yield 35, f"which `{test}` is named after"
