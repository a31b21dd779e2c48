"""Finds the lines of a step that deserve a look, and the rule for each."""

from collections.abc import Iterator
from typing import NamedTuple

from whyred.diagnosis.custom import UserRules
from whyred.diagnosis.lines import Line, Lines
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.rule import Role, Rule
from whyred.diagnosis.rules.catalogue import first_match
from whyred.diagnosis.rules.cues import CUE

CLOSING_LINES = 20  # read whether they have a cue or not


class Hit(NamedTuple):
    at: int  # index into the step's lines
    line: Line
    rule: Rule | None = None
    pattern: Pattern | None = None

    @property
    def role(self) -> Role | None:
        return self.rule.role if self.rule else None

    @property
    def rule_id(self) -> str:
        return self.rule.id if self.rule else ""

    def fields(self) -> dict[str, str]:
        return (self.pattern.fields(self.line.body) if self.pattern else None) or {}


def scan(lines: Lines, user_rules: UserRules | None = None, *, closing: int = CLOSING_LINES) -> list[Hit]:
    """The hits in order, without noise and without what the user ignores."""
    indexes = {*cued_indexes(lines.data), *range(max(0, len(lines) - closing), len(lines))}
    own: dict[int, Rule] = {}
    if user_rules:
        own = {at: rule for at, line in lines.each() if (rule := user_rules.rule_for(line))}
        indexes = {at for at in indexes | set(own) if not user_rules.ignores(lines[at])}
    hits = []
    for at in sorted(indexes):
        hit = Hit(at, lines[at], own[at]) if at in own else match_line(at, lines[at])
        if hit.line.body and hit.line.level != "echo" and hit.role is not Role.NOISE:
            hits.append(hit)
    return hits


def match_line(at: int, line: Line) -> Hit:
    return Hit(at, line, *first_match(line.body) or ())


def cued_indexes(data: bytes) -> Iterator[int]:
    index = counted = 0
    for end in CUE.line_ends(data):
        index += data.count(b"\n", counted, end)
        counted = end
        yield index
