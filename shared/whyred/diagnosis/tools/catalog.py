"""All built-in rules, in order of precedence: the first that matches a line has it."""

import re
from functools import cache, lru_cache

from whyred.diagnosis.patterns import Matcher, Pattern, alternatives, numbered_set
from whyred.diagnosis.prefilter import Prefilter
from whyred.diagnosis.rule import Role, Rule, Trait
from whyred.diagnosis.tools.checks import rules as checks
from whyred.diagnosis.tools.ci_services import rules as ci_services
from whyred.diagnosis.tools.common import rules as common
from whyred.diagnosis.tools.containers import rules as containers
from whyred.diagnosis.tools.documentation import rules as documentation
from whyred.diagnosis.tools.dotnet import rules as dotnet
from whyred.diagnosis.tools.go import rules as go
from whyred.diagnosis.tools.javascript import rules as javascript
from whyred.diagnosis.tools.jvm import rules as jvm
from whyred.diagnosis.tools.native import rules as native
from whyred.diagnosis.tools.other_languages import rules as other_languages
from whyred.diagnosis.tools.php import rules as php
from whyred.diagnosis.tools.python import rules as python
from whyred.diagnosis.tools.ruby import rules as ruby
from whyred.diagnosis.tools.rust import rules as rust
from whyred.diagnosis.tools.shell import rules as shell
from whyred.diagnosis.tools.system import rules as system

# Among rules of equal precedence, this order counts. The more general folders come last.
_TOOLS = (
    ci_services,
    php,
    python,
    native,
    go,
    javascript,
    rust,
    ruby,
    dotnet,
    other_languages,
    containers,
    system,
    checks,
    jvm,
    documentation,
    shell,
    common,
)
RULES = tuple(sorted((rule for tool in _TOOLS for rule in tool.RULES), key=Rule.order))
_PATTERNS = [(rule, Pattern(source)) for rule in RULES for source in rule.patterns]
# A line that starts as a test report, a verdict or noise does is that, whatever phrases it goes on to quote.
_FINAL = {n for n, (rule, _) in enumerate(_PATTERNS) if rule.role not in (Role.CAUSE, Role.WARNING)}
_OPEN_START = re.compile(r"\^(?:\(\?(?::|i\)|P<\w+>))*(?:\\[SwW]|[.\[])")  # any word may begin a match
_WORD_START = re.compile(r"(?:\(\?i:)?(?:[A-Za-z]|\(\?:|\[[A-Z][a-z]\])")

_Set = tuple[Matcher, list[int]]  # and for each of its patterns, the position in _PATTERNS


def is_sought(rule: Rule) -> bool:
    """Whether a whole step is searched for the rule's lines. Other rules name lines that are read anyway."""
    return (
        rule.role not in (Role.NOISE, Role.WARNING)
        and not rule.located
        and Trait.NOT_SOUGHT not in rule.traits
    )


@cache
def rules_prefilter() -> Prefilter:
    marked = r"##\[error\]|::error"  # the only prefixes that need not end in a space
    return Prefilter([marked, *(one for rule in RULES if is_sought(rule) for one in rule.patterns)])


@cache
def warnings_prefilter() -> Prefilter:
    marked = r"\[(?:warn|WARN)|::warning"  # by a prefix, which rules do not see
    return Prefilter([marked, *(one for rule in RULES if rule.role is Role.WARNING for one in rule.patterns)])


@lru_cache(maxsize=4096)  # logs repeat themselves
def first_match(body: str) -> tuple[Rule, Pattern] | tuple[None, None]:
    anchored, floating = _pattern_sets()
    data, best = body.encode(), len(_PATTERNS)
    for match, positions in anchored:
        if found := match(data):
            best = min(best, positions[min(found)])
    if best not in _FINAL:
        for match, positions in floating:
            if found := match(b"\n" + data):
                best = min(best, positions[min(found)])
    return _PATTERNS[best] if best < len(_PATTERNS) else (None, None)


@cache
def _pattern_sets() -> tuple[list[_Set], list[_Set]]:
    """Unlike patterns get automata of their own: one for all would need a state for each combination."""
    anchored: dict[bool, list[tuple[str, int]]] = {False: [], True: []}
    floating: dict[bool, list[tuple[str, int]]] = {False: [], True: []}
    for n, (_, pattern) in enumerate(_PATTERNS):
        if pattern.source.startswith("^"):
            anchored[bool(_OPEN_START.match(pattern.source))].append((pattern.source, n))
        else:
            floating[pattern.source.startswith("(?i)")] += [
                (_at_a_word(one), n) for one in alternatives(pattern.source)
            ]
    return (
        [numbered_set(group, at_start=True) for group in anchored.values()],
        [numbered_set(group, at_start=False) for group in floating.values()],
    )


def _at_a_word(source: str) -> str:
    """Within a word RE2 then has few threads to follow, and builds its automaton in half the time."""
    return f"[^A-Za-z]{source}" if _WORD_START.match(source) else source
