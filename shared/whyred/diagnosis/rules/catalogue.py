"""All built-in rules, in order of precedence: the first that matches a line has it."""

from functools import cache, lru_cache

from whyred.diagnosis.patterns import Matcher, Pattern, compile_set
from whyred.diagnosis.rule import Role, Rule
from whyred.diagnosis.rules import (
    builds,
    checks,
    configuration,
    crashes,
    dependencies,
    github,
    infrastructure,
    linters,
    noise,
    policies,
    tests_compiled,
    tests_other,
    tests_scripting,
    wrappers,
)

RULES = (
    *github.RULES,
    *tests_other.RULES,
    *tests_scripting.RULES,
    *tests_compiled.RULES,
    *policies.RULES,
    *noise.RULES,
    *wrappers.RULES,
    # A compiler or package manager that passes on a network error has not found a fault in the code.
    *infrastructure.RULES,
    *dependencies.RULES,
    *linters.RULES,
    *checks.RULES,
    *builds.RULES,
    *configuration.RULES,
    *crashes.RULES,
)
_PATTERNS = [(rule, Pattern(source)) for rule in RULES for source in rule.patterns]
# A line that starts as a test report, a verdict or noise does is that, whatever phrases it goes on to quote.
_FINAL = {n for n, (rule, _) in enumerate(_PATTERNS) if rule.role not in (Role.CAUSE, Role.WARNING)}


@lru_cache(maxsize=2048)  # logs repeat themselves
def first_match(body: str) -> tuple[Rule, Pattern] | tuple[None, None]:
    (match_start, of_start), (match_anywhere, of_anywhere) = _pattern_sets()
    data = body.encode()
    best = of_start[min(found)] if (found := match_start(data)) else len(_PATTERNS)
    if best not in _FINAL and (found := match_anywhere(data)):
        best = min(best, of_anywhere[min(found)])
    return _PATTERNS[best] if best < len(_PATTERNS) else (None, None)


@cache
def _pattern_sets() -> list[tuple[Matcher, list[int]]]:
    """Anchored patterns get an automaton of their own, which most lines leave after a few bytes."""
    sets = []
    for at_start in (True, False):
        positions = [n for n, (_, one) in enumerate(_PATTERNS) if one.source.startswith("^") == at_start]
        sets.append((compile_set([_PATTERNS[n][1].source for n in positions], at_start=at_start), positions))
    return sets
