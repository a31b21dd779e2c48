"""Users' own rules and ignores, on a linear-time engine since logs are written by strangers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import re2

from whyred.category import Category
from whyred.diagnosis.rule import CERTAIN, Rule
from whyred.errors import BadInput
from whyred.logs.lines import LogLine, read_line

MAX_PATTERN_CHARACTERS = 2000


@dataclass(frozen=True)
class UserRule:
    id: str
    category: Category
    pattern: str
    matches: Sequence[str] = ()
    ignores: Sequence[str] = ()
    reproduce: str | None = None


class UserPattern:
    """Unlike a built-in pattern it reads UTF-8, so that a class may hold any character."""

    def __init__(self, compiled: Any) -> None:
        self._compiled = compiled

    def found_in(self, line: LogLine) -> bool:
        """Users see the line with its prefixes, and may anchor a pattern before or after them."""
        return any(self._compiled.search(text.encode()) for text in {line.text, line.body})

    def fields(self, text: str) -> dict[str, str] | None:
        found = self._compiled.search(text.encode())
        if found is None:
            return None
        return {
            name.decode(): value.decode(errors="replace")
            for name, value in found.groupdict().items()
            if value
        }


@dataclass(frozen=True)
class UserRules:
    rules: tuple[tuple[Rule, UserPattern], ...] = ()
    ignore: tuple[UserPattern, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.rules or self.ignore)

    def ignores(self, line: LogLine) -> bool:
        return any(pattern.found_in(line) for pattern in self.ignore)

    def rule_for(self, line: LogLine) -> tuple[Rule, UserPattern] | None:
        """Called for every line of a step, so all the rules are tried in one pass."""
        found = self._all.Match(line.text.encode()) or []
        if line.body != line.text:
            found += self._all.Match(line.body.encode()) or []
        return self.rules[min(found)] if found else None

    @cached_property
    def _all(self) -> Any:
        options = re2.Options()
        options.max_mem = 64 << 20
        patterns = re2.Set.SearchSet(options)
        for rule, _ in self.rules:
            patterns.Add(rule.patterns[0])
        patterns.Compile()
        return patterns

    def wrong_examples(self) -> list[str]:
        """One sentence for each example that its rule gets wrong."""
        problems = []
        for rule, pattern in self.rules:
            for example in rule.matches:
                line = read_line(example.encode())
                if not pattern.found_in(line):
                    problems.append(f"rule {rule.id!r} does not match {example!r}")
                elif self.ignores(line):
                    problems.append(f"rule {rule.id!r} never sees {example!r}: diagnosis.ignore hides it")
            problems += [
                f"rule {rule.id!r} matches {example!r}, which it should ignore"
                for example in rule.ignores
                if pattern.found_in(read_line(example.encode()))
            ]
        return problems


def compile_user_rules(rules: Sequence[UserRule], ignore: Sequence[str]) -> UserRules:
    compiled: dict[str, tuple[Rule, UserPattern]] = {}
    for rule in rules:
        if rule.id in compiled:
            raise BadInput(f"rule {rule.id!r} is defined twice")
        compiled[rule.id] = _as_rule(rule), _compile(rule.pattern, f"rule {rule.id!r}")
    return UserRules(tuple(compiled.values()), tuple(_compile(one, f"ignore {one!r}") for one in ignore))


def _as_rule(rule: UserRule) -> Rule:
    if rule.category not in set(Category) - {Category.UNKNOWN}:
        raise BadInput(f"rule {rule.id!r}: {str(rule.category)!r} is not a category that a cause can have")
    examples = tuple(rule.matches), tuple(rule.ignores)
    return Rule(
        rule.id, (rule.pattern,), *examples, Category(rule.category), weight=CERTAIN, reproduce=rule.reproduce
    )


def _compile(pattern: str, owner: str) -> UserPattern:
    if len(pattern) > MAX_PATTERN_CHARACTERS:
        raise BadInput(f"{owner}: the pattern is longer than {MAX_PATTERN_CHARACTERS} characters")
    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(pattern.encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise BadInput(f"{owner}: {reason} (patterns are RE2: no look-around or back-references)") from None
    if compiled.search(b"") and compiled.search(b"any line"):
        raise BadInput(f"{owner}: the pattern matches every line")
    return UserPattern(compiled)
