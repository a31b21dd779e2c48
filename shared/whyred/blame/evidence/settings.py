"""A commit changes a setting of the build or of a checker, and the failure shows its effect."""

import re
from collections.abc import Iterator, Sequence

from whyred.blame.clues import Clues
from whyred.blame.diffs import Edit
from whyred.blame.evidence.weights import DiffEvidence
from whyred.blame.names import file_name, is_distinctive, words_of
from whyred.category import Category

# How checkers name the rule that was broken: `ANN201`, `[-Werror=shadow]`, `(no-shadow)`, `clippy::all`.
_RULE = re.compile(
    r"\b([A-Z]{1,5}\d{3,4})\b|\[-Werror[=,](?:-W)?([\w-]+)=?\]|clippy::([\w-]+)"
    r"|[\s(\[]((?:@?[\w-]+/)?[a-z]+(?:-[a-z]+)+)[)\]]?$",
    re.MULTILINE,
)
_WARNING_FLAG = re.compile(r"(?<![\w-])(?:-W(?!no-|[alp],)[a-z][\w=-]+|-std=[\w+]+|-pedantic)")
_LINKED = re.compile(r"(?<![\w-])-l(\w+)|([\w-]+)\.(?:o|a|c|cc|cpp)\b")
_UNLINKED_SYMBOL = re.compile(r"undefined (?:reference to|symbol:?) [`'\"]?([\w:]+)")
_GATING_FEATURE = re.compile(
    r"gated behind the `([\w-]+)` feature|(?:requires|enable) the `([\w-]+)` feature"
)


def changed_settings(edits: Sequence[Edit], clues: Clues) -> Iterator[DiffEvidence]:
    for edit in edits if clues.category in (Category.BUILD, Category.LINT) else ():
        if edit.kind in ("script", "manifest", "workflow") and _applies(edit, clues):
            before, after = "\n".join(edit.removed), "\n".join(edit.added)
            for finder in (_rules, _compiler_options, _linked_files, _features):
                for weight, change in finder(before, after, edit.path, clues):
                    yield DiffEvidence(weight, "setting", f"{change} in `{edit.path}`", edit.path)


def _applies(edit: Edit, clues: Clues) -> bool:
    """Settings reach the folder that they are in. Cargo's reach the crates that depend on it too."""
    if edit.kind == "workflow":
        return edit.path == clues.workflow_path
    folder = edit.path.removesuffix(file_name(edit.path))
    is_above = f"{clues.directory}/".startswith(folder)
    return is_above or not clues.is_elsewhere(edit.path) or edit.path.endswith("Cargo.toml")


def _rules(before: str, after: str, path: str, clues: Clues) -> Iterator[tuple[int, str]]:
    for rule in {"".join(groups) for groups in _RULE.findall(clues.text)}:
        named = re.compile(rf"(?:(?<![\w-])|-W(?:no-)?){re.escape(rule)}(?![\w-])")
        old, new = ([line for line in text.split("\n") if named.search(line)] for text in (before, after))
        # A list of rules is often one line, and then another entry may be all that changed.
        if bool(old) != bool(new):
            yield 85, f"changes the setting of `{rule}`"


def _compiler_options(before: str, after: str, path: str, clues: Clues) -> Iterator[tuple[int, str]]:
    added = sorted(set(_WARNING_FLAG.findall(after)) - set(_WARNING_FLAG.findall(before)))
    if added and "-Werror" in clues.text:
        yield 60, f"turns on `{added[0]}`"
    if file_name(path).startswith("tsconfig") and re.search(r"\bTS\d{4}", clues.text):
        yield 48, "changes the compiler's options"


def _linked_files(before: str, after: str, path: str, clues: Clues) -> Iterator[tuple[int, str]]:
    if symbol := _UNLINKED_SYMBOL.search(clues.text):
        old, new = ({"".join(groups) for groups in _LINKED.findall(text)} for text in (before, after))
        for name in old - new:
            is_its_home = any(is_distinctive(word) and word in words_of(symbol[1]) for word in words_of(name))
            yield 78 if is_its_home else 45, f"stops linking `{name}`"


def _features(before: str, after: str, path: str, clues: Clues) -> Iterator[tuple[int, str]]:
    for feature in {"".join(groups) for groups in _GATING_FEATURE.findall("\n".join(clues.output))}:
        named = re.compile(rf"[\"/]{re.escape(feature)}\"")
        if named.search(before) and not named.search(after):
            yield 85, f"turns off the feature `{feature}`"
