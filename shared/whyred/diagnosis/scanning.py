"""Finds the lines of a step that deserve a look, and the rule for each."""

from functools import partial
from typing import NamedTuple, Protocol

from whyred.diagnosis.custom import UserRules
from whyred.diagnosis.rule import Role, Rule, Trait
from whyred.diagnosis.tools.catalog import first_match, rules_prefilter, warnings_prefilter
from whyred.logs.lines import Lines, LogLine

CLOSING_LINES = 10  # read whatever the prefilter says

_MAX_WARNINGS = 200


class Fields(Protocol):
    def fields(self, text: str) -> dict[str, str] | None: ...


class Hit(NamedTuple):
    at: int  # index into the step's lines
    line: LogLine
    rule: Rule | None = None
    pattern: Fields | None = None

    @property
    def role(self) -> Role | None:
        return self.rule.role if self.rule else None

    @property
    def rule_id(self) -> str:
        return self.rule.id if self.rule else ""

    def has(self, trait: Trait) -> bool:
        return self.rule is not None and trait in self.rule.traits

    def fields(self) -> dict[str, str]:
        if self.pattern is None:
            return {}
        found = self.pattern.fields(self.line.body)
        return (self.pattern.fields(self.line.text) if found is None else found) or {}


_new_hit = partial(tuple.__new__, Hit)  # twice as fast as `Hit(...)`


def scan(lines: Lines, user_rules: UserRules | None = None, *, closing: int = CLOSING_LINES) -> list[Hit]:
    """The hits in order, without noise and without what the user ignores. `closing` is 0 amid a step."""
    count = len(lines)
    chosen = {0, *rules_prefilter().indexes(lines.raw()), *range(max(0, count - closing), count)}
    own: dict[int, tuple[Rule, Fields]] = {}
    if user_rules:
        every_line = lines.each() if user_rules.rules else ()
        own = {at: found for at, line in every_line if (found := user_rules.rule_for(line))}
        chosen = {at for at in chosen.union(own) if not user_rules.ignores(lines[at])}
    hits: list[Hit] = []
    noise, arrow = Role.NOISE, Trait.POINTS_AT_PLACE
    # Cleaning all the lines before matching any keeps RE2's automata in the processor's cache.
    for at, line in lines.chosen(sorted(chosen)):
        if line.body and line.level != "echo":
            rule, pattern = own[at] if at in own else first_match(line.body)
            if rule and arrow in rule.traits:
                hits += _finding_above(lines, at, hits[-1].at if hits else -1, user_rules)
            if rule is None or rule.role is not noise:
                hits.append(_new_hit((at, line, rule, pattern)))
    return hits


def _finding_above(lines: Lines, arrow: int, last_hit: int, user_rules: UserRules | None) -> list[Hit]:
    above = (match_line(at, lines[at]) for at in (arrow - 2, arrow - 1) if at > last_hit)
    return [
        hit
        for hit in above
        if hit.rule and hit.rule.located and not (user_rules and user_rules.ignores(hit.line))
    ]


def scan_warnings(lines: Lines) -> list[Hit]:
    """The step's last warnings. Builds print floods of them, so they are read only when they may matter."""
    hits = (match_line(at, lines[at]) for at in warnings_prefilter().indexes(lines.raw())[-_MAX_WARNINGS:])
    return [hit for hit in hits if hit.role is Role.WARNING or (hit.line.level == "warning" and not hit.rule)]


def match_line(at: int, line: LogLine) -> Hit:
    return _new_hit((at, line, *first_match(line.body)))
