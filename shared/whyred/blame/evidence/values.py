"""A commit changes a string, a key or a number that the error quotes."""

import re
from collections.abc import Iterator, Sequence

from whyred.blame.clues import Clues
from whyred.blame.diffs import Edit
from whyred.blame.evidence.weights import DiffEvidence
from whyred.blame.names import is_distinctive
from whyred.category import Category

_STRING = re.compile(
    r"\"((?:[^\"\\]|\\.){1,200})\"|'((?:[^'\\]|\\.){1,200})'|`([^`]{1,200})`|>([^<>{}]{3,200})</"
)
_PLACEHOLDER = re.compile(r"\$?\{[^}]*\}|%\w|\\.")
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?(?![\w.]*\w)")
# Where test runners show what was expected and what was found.
_COMPARISON = re.compile(
    r"(?i)^\s*(?:E  |[-+] |(?:expected|received|actual|left|right|want|got|but|found)\b)"
    r"|\b(?:expected|want|got)\b.*\b(?:but|want|got|to)\b|, want\b"
)
_LOCATION = re.compile(r"\S+\.\w+(?::\d+)+")
_MISSING_KEY = re.compile(
    r"(?i)(?:KeyError|key not found|undefined (?:array )?(?:key|index)|no such (?:key|column|table)"
    r"|(?:missing|unknown) (?:required )?(?:key|field|property|column))\W{1,4}([\w.-]+)"
)
_REJECTED_OPTION = re.compile(
    r"(?i)(?:unrecogni[sz]ed|unknown|unexpected|invalid|unsupported|no such|bad) (?:[\w-]+ ){0,2}"
    r"(?:option|argument|flag|switch)s?:? [`'\"\u2018]?(--?[a-z][\w+-]+)"
)
_SENTENCE = 14  # characters; from this length on, a string with a space is not there by chance


def changed_values(edits: Sequence[Edit], clues: Clues) -> Iterator[DiffEvidence]:
    compared = [line for line in clues.nearby.lines if _COMPARISON.search(line)]
    text = _LOCATION.sub(" ", "\n".join([clues.text, *(compared if clues.category == Category.TEST else ())]))
    around = "\n".join(line for line in clues.nearby.lines if "".join(line.split()) not in clues.source)
    for edit in edits:
        if edit.kind != "manifest":
            yield from _strings(edit, text)
            yield from _messages(edit, around)
            yield from _keys(edit, text)
            yield from _options(edit, clues.text)
            if clues.category == Category.TEST:
                yield from _numbers(edit, text)


def _strings(edit: Edit, text: str) -> Iterator[DiffEvidence]:
    before, after = _strings_in(edit.removed), _strings_in(edit.added)
    old, new = (_shown(strings, text) for strings in (before - after, after - before))
    path, whole = edit.path, _strings_in([text])
    if old and new and (is_distinctive(old) or is_distinctive(new)):
        yield DiffEvidence(90, "value", f"changes {_quoted(old)} to {_quoted(new)} in `{path}`", path)
    for string, reason in ((new, "adds {} to"), (old, "removes {} from")):
        is_sentence = len(string) >= _SENTENCE and " " in string
        if is_sentence or (string in whole and is_distinctive(string)):
            reason = f"{reason.format(_quoted(string))} `{path}`, and the error quotes it"
            yield DiffEvidence(74 if is_sentence else 50, "value", reason, path)
        elif is_distinctive(string) and sum(string in each for each in whole) == 1 < len(whole):
            reason = f"{reason.format(_quoted(string))} `{path}`, and one side of the comparison has it"
            yield DiffEvidence(38, "value", reason, path)


def _messages(edit: Edit, around: str) -> Iterator[DiffEvidence]:
    """A message that is printed near the error shows at least that the commit's code ran."""
    message = _shown(_strings_in(edit.added) - _strings_in(edit.removed), around)
    if len(message) >= _SENTENCE and " " in message:
        reason = f"adds {_quoted(message)} to `{edit.path}`, and the output quotes it"
        yield DiffEvidence(55, "value", reason, edit.path)


def _keys(edit: Edit, text: str) -> Iterator[DiffEvidence]:
    for key in _MISSING_KEY.findall(text):
        name = re.escape(key)
        sets = re.compile(rf"(?<![\w-]){name}[\"']?\]? *(?::|=(?!=))")
        reads = re.compile(rf"(?:\[|fetch\()[\"':]{name}\b")
        weight = 92 if is_distinctive(key) else 72
        if any(map(sets.search, edit.removed)) and not any(map(sets.search, edit.added)):
            yield DiffEvidence(weight, "value", f"removes the key `{key}` from `{edit.path}`", edit.path)
        elif any(map(reads.search, edit.added)) and not any(map(reads.search, edit.removed)):
            reason = f"begins to read the key `{key}` in `{edit.path}`"
            yield DiffEvidence(weight - 15, "value", reason, edit.path)


def _options(edit: Edit, text: str) -> Iterator[DiffEvidence]:
    """Find where a commit begins to pass an option that a tool rejects, or stops defining it."""
    for option in _REJECTED_OPTION.findall(text):
        whole = re.compile(rf"(?<![\w-]){re.escape(option)}(?![\w-])")
        was, is_now = any(map(whole.search, edit.removed)), any(map(whole.search, edit.added))
        if was != is_now:
            change = f"adds `{option}` to" if is_now else f"removes `{option}` from"
            yield DiffEvidence(85 if is_now else 72, "value", f"{change} `{edit.path}`", edit.path)


def _numbers(edit: Edit, text: str) -> Iterator[DiffEvidence]:
    """Find a line in which one number of a failed comparison is replaced by the other."""
    compared = set(_NUMBER.findall(text))
    shapes = {_NUMBER.sub("0", line): line for line in edit.removed}
    for line in edit.added if len(compared) > 1 else ():
        before = shapes.get(_NUMBER.sub("0", line), line)
        for old, new in zip(_NUMBER.findall(before), _NUMBER.findall(line), strict=False):
            if old != new and {old, new} <= compared:
                reason = f"changes {old} to {new} in `{edit.path}`, and the test compares the two"
                yield DiffEvidence(82 if len(old + new) > 3 else 50, "value", reason, edit.path)


def _strings_in(lines: Sequence[str]) -> set[str]:
    """Return the string literals, split at their placeholders."""
    literals = ("".join(groups) for line in lines for groups in _STRING.findall(line))
    return {part.strip() for literal in literals for part in _PLACEHOLDER.split(literal)}


def _shown(strings: set[str], text: str) -> str:
    """Return the longest of the strings that the text holds, or an empty one."""
    held = (
        string
        for string in strings
        if len(string) > 2 and string in text and re.search(rf"(?<!\w){re.escape(string)}(?!\w)", text)
    )
    return max(sorted(held), key=len, default="")


def _quoted(string: str) -> str:
    short = string if len(string) <= 40 else string[:39] + "…"
    return f"`{short.replace('`', '')}`"
