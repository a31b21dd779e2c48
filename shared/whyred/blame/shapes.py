"""Changes whose shape makes them unlikely to break what worked: reformatting, and new definitions."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from whyred.blame.diffs import Edit, PatchLine

_TOKEN = re.compile(r"\"(?:[^\"\\]|\\.)*\"|'(?:[^'\\]|\\.)*'|`[^`]*`|\w+|\S")
_ASSERTION_MESSAGE = re.compile(r"^(\s*assert .*), *f?(?:\"[^\"]*\"|'[^']*')$")
_LAST_COMMA = re.compile(r", (?=[\]}])")  # not before `)`: in Python, `(a,)` differs from `(a)`
# In other languages, the kind of quotation mark or the end of a line has a meaning.
_FORMATTED = re.compile(r"\.(?:py|[cm]?[jt]sx?|java|kt|go|rs|cs|[ch](?:pp|c)?)$")
_EITHER_QUOTE = re.compile(r"\.(?:py|[cm]?[jt]sx?)$")
_OPENS_A_DEFINITION = re.compile(
    r"\s*(?:(?:export|pub(?:\(\w+\))?|async|public|private|protected|static|final|inline) )*"
    r"(?:def|fn|func|function|fun|class|struct|enum|trait|interface|type) [\w(]"
    r"|(?:export|pub|public) (?:const|let|static|final) "
    r"|\s*(?:test|it)\([\"'`]"
    r"|\s*(?:public|private|protected) [\w<>\[\], ]+ \w+ *[(;]"  # a member, as in Java
    r"|(?!return|else)\w[\w:<>,*& ]{0,100}[ *&]\w+ *\([^;]*$"  # a function, as in C
)
_LEADS_UP_TO_ONE = re.compile(r"\s*(?:#\[test\]|@Test|[})\];]*)$")
# These take effect although nothing calls them.
_RUNS_BY_ITSELF = re.compile(
    r"(?i)\b(?:init|__\w+__|main|set_?up\w*|tear_?down\w*|pytest_\w+|before\w*|after\w*) *\("
    r"|\boverride\b"
)


def is_reformatted(edit: Edit) -> bool:
    """Whether only the layout, the quotation marks or the message of an assertion changed."""
    runs = list(_runs(edit)) if _FORMATTED.search(edit.path) else []
    return bool(runs) and all(_meaning(run, "-", edit.path) == _meaning(run, "+", edit.path) for run in runs)


def only_adds_definitions(edit: Edit) -> bool:
    """Whether it adds whole functions, types or tests to a source file, and leaves the rest as it was."""
    if edit.kind != "code" or edit.removed or any(map(_RUNS_BY_ITSELF.search, edit.added)):
        return False
    code = set(edit.added)
    runs = [[line.text for line in run if line.text in code] for run in _runs(edit)]
    return any(runs) and all(map(_is_definitions, runs))


def _runs(edit: Edit) -> Iterator[list[PatchLine]]:
    """Yield each stretch of changed lines in a file that was there before."""
    for hunk in edit.hunks if edit.change.status == "modified" else ():
        yield from (list(run) for is_same, run in groupby(hunk.lines, lambda x: x.sign == " ") if not is_same)


def _is_definitions(lines: Sequence[str]) -> bool:
    """Whether each of the lines is within a definition that one of them opens."""
    depth = None
    for line in lines:
        if depth is not None and (_indent(line) > depth or line.strip().startswith(("{", ")"))):
            continue
        if _OPENS_A_DEFINITION.match(line):
            depth = _indent(line)
        elif not _LEADS_UP_TO_ONE.match(line):
            return False
    return depth is not None or not lines


def _meaning(run: Sequence[PatchLine], sign: str, path: str) -> tuple[str, list[int]]:
    """Return one side's tokens, and in Python the indentation of each statement."""
    tokens: list[str] = []
    indents, open_brackets = [], 0
    for line in (line.text for line in run if line.sign == sign and line.text):
        if path.endswith(".py") and open_brackets <= 0:
            indents.append(_indent(line))
        found = _TOKEN.findall(_ASSERTION_MESSAGE.sub(r"\1", line))
        open_brackets += sum((token in "([{") - (token in ")]}") for token in found)
        tokens += [_quoted_alike(token) for token in found] if _EITHER_QUOTE.search(path) else found
    return _LAST_COMMA.sub("", " ".join(tokens)), indents


def _quoted_alike(token: str) -> str:
    return f'"{token[1:-1]}"' if token.startswith("'") else token


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
