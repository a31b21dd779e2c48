"""Finds the lines of a step that deserve a look, and the rule for each."""

from functools import partial
from typing import NamedTuple, Protocol

from whyred.diagnosis.custom import UserRules
from whyred.diagnosis.rule import Role, Rule, Trait
from whyred.diagnosis.tools.catalogue import first_match
from whyred.diagnosis.tools.cues import ANYWHERE, NEAR_THE_END
from whyred.logs.lines import Lines, LogLine

CLOSING_LINES = 10  # read whether they have a cue or not
NEAR_LINES = 120

_CHEERFUL = ("passed", "progress")  # noise by its first word, which an annotation outweighs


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
    last = max(0, len(lines) - closing)
    near = max(0, last - NEAR_LINES) if closing else last
    chosen = lines.cued(ANYWHERE, 0, near)
    chosen |= lines.cued(NEAR_THE_END, near, last)
    chosen |= {at: lines[at] for at in range(last, len(lines))}
    own: dict[int, tuple[Rule, Fields]] = {}
    if user_rules:
        every_line = lines.each() if user_rules.rules else ()
        own = {at: found for at, line in every_line if (found := user_rules.rule_for(line))}
        chosen = {at: lines[at] for at in sorted({*chosen, *own}) if not user_rules.ignores(lines[at])}
    hits, noise = [], Role.NOISE
    for at, line in chosen.items():
        if line.body and line.level != "echo":
            rule, pattern = own[at] if at in own else first_match(line.body)
            if rule is None or rule.role is not noise:
                hits.append(_new_hit((at, line, rule, pattern)))
            elif line.level == "annotated" and rule.id in _CHEERFUL:
                hits.append(Hit(at, line))
    return hits


def match_line(at: int, line: LogLine) -> Hit:
    return Hit(at, line, *first_match(line.body))
