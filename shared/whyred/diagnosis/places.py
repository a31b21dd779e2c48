"""Finds the file that a line is about, where the tool prints it above or below."""

from whyred.diagnosis.lines import Lines
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.rule import PLACE

ARROW = Pattern(rf"^(?:--> |╭─\[|╭▸ |,-\[){PLACE}")

_PATH = Pattern(r"^(?P<file>(?:[A-Za-z]:)?[\w./\\@+()\[\]$-]*[\w\])/]\.[A-Za-z]\w{0,9})$")
_HEADING = Pattern(
    r"^(?:In (?P<file>\S+) line (?P<line>\d+):|FILE: (?P<file_2>\S+)|(?:##\[group\])?(?P<file_3>\S+\.\w+))$"
)
_MENTION = Pattern(r"(?:^|[\s(])(?P<file>(?:[A-Za-z]:)?[\w./\\@+-]*\w\.[A-Za-z]\w{0,5})[:(]\[?(?P<line>\d+)")
_REWRITTEN = Pattern(r"^(?:Fixing|reformatted|Rewriting) (?P<file>\S+)$")
_UNDER_A_HEADING = ("eslint", "shellcheck", "php-lint", "markup-lint", "finding", "warnings-are-errors")


def is_path(body: str) -> bool:
    return "." in body and " " not in body and _PATH.found_in(body)


def place_of(lines: Lines, at: int, rule_id: str) -> dict[str, str]:
    """`file` and perhaps `line`, or nothing."""
    body = lines[at].body
    if is_path(body):
        return {"file": body}
    for below in (lines[at + 1].body, lines[at + 2].body):
        if ARROW.found_in(below):
            return ARROW.fields(below) or {}
    if body.endswith(":") and is_path(lines[at + 1].body):
        return {"file": lines[at + 1].body}
    if rule_id == "pre-commit":
        rewritten = (_REWRITTEN.fields(line.body) for _, line in lines.filled(at + 1, at + 8))
        return next(filter(None, rewritten), {})
    if rule_id == "bundler-error":
        body = f"{body} {lines[at + 2].body}"
    if rule_id in _UNDER_A_HEADING:
        for _, line in lines.filled(at - 1, at - 60):
            if _HEADING.found_in(line.body):
                return _HEADING.fields(line.body) or {}
    return (_MENTION.fields(body) if "://" not in body else None) or {}
