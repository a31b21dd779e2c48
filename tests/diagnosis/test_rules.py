import re
from difflib import SequenceMatcher
from pathlib import Path

import pytest

import whyred.diagnosis
from tests.diagnosis.pattern_samples import samples_of
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.prefilter import Prefilter
from whyred.diagnosis.rule import Role, Trait
from whyred.diagnosis.scanning import match_line, scan
from whyred.diagnosis.tools.catalog import RULES, is_sought, rules_prefilter, warnings_prefilter
from whyred.logs.lines import Lines, read_line

each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
each_sought_rule = pytest.mark.parametrize("rule", list(filter(is_sought, RULES)), ids=lambda rule: rule.id)
CHATTER = "removing a scratch file\n" * 200


def rule_for(example):
    return match_line(0, read_line(example.encode())).rule_id


def unseen(lines, prefilter):
    found = prefilter.indexes("".join(f"\n{line}" for line in [*lines, ""]).encode())
    return [line for n, line in enumerate(lines) if n not in found]


def coloured(line):
    return re.sub(r"\w+", "\x1b[1;31m\\g<0>\x1b[0m\x1b[K", line)


def test_ids_are_unique():
    assert len({rule.id for rule in RULES}) == len(RULES)


@each_rule
def test_rule_wins_the_lines_it_must_match_and_no_line_it_must_ignore(rule):
    assert rule.matches
    assert rule.ignores
    assert {example: rule_for(example) for example in rule.matches} == dict.fromkeys(rule.matches, rule.id)
    assert [example for example in rule.ignores if rule_for(example) == rule.id] == []


@each_rule
def test_every_pattern_has_an_example(rule):
    bodies = [read_line(example.encode()).body for example in rule.matches]
    assert [source for source in rule.patterns if not any(map(Pattern(source).found_in, bodies))] == []


def test_every_rule_ignores_a_near_miss_of_one_of_its_examples():
    def likeness(rule):
        pairs = ((one.lower(), other.lower()) for one in rule.matches for other in rule.ignores)
        return max(SequenceMatcher(None, *pair).ratio() for pair in pairs)

    assert [rule.id for rule in RULES if likeness(rule) < 0.6] == [], "change a few words of one of `matches`"


@each_sought_rule
def test_the_prefilter_passes_every_alternative_however_it_is_coloured_and_prefixed(rule):
    samples = [sample for pattern in rule.patterns for sample in samples_of(pattern)]
    stamped = [f"2026-01-02T03:04:05.1234567Z #9 1.20 {sample}\r" for sample in samples]

    assert unseen([*samples, *stamped, *map(coloured, samples)], rules_prefilter()) == []


def test_the_warnings_prefilter_passes_every_alternative():
    patterns = [pattern for rule in RULES if rule.role is Role.WARNING for pattern in rule.patterns]

    assert unseen([sample for one in patterns for sample in samples_of(one)], warnings_prefilter()) == []


@each_sought_rule
def test_a_rule_fires_far_from_the_end_of_a_step(rule):
    lines = Lines.of("".join([CHATTER, *(f"{one}\n" for one in rule.matches), CHATTER]).encode())

    assert [hit.rule_id for hit in scan(lines) if hit.rule] == [rule.id] * len(rule.matches)


def test_a_located_finding_is_found_by_its_arrow_far_from_the_end():
    lines = Lines.of(f"{CHATTER}F401 `os` imported but unused\n --> cart.py:1:8\n{CHATTER}".encode())

    assert [hit.rule_id for hit in scan(lines) if hit.role is Role.CAUSE] == ["ruff-full"]


def test_the_prefilter_skips_what_passing_builds_print():
    ordinary = [
        "[ 12%] Building CXX object src/CMakeFiles/shop.dir/cart.cc.o",
        "12:00:01 INFO starting std::vector::push_back (took 3 s)",
        "tests/test_cart.py::test_total PASSED [ 50%]",
        "Downloading https://example.com/cart-1.0.tar.gz (12 kB)",
        "    at shop.Cart.total(Cart.java:12)",
        "==================== ----------",
        "ok  \texample.com/shop/cart\t0.012s",
    ]

    assert unseen(ordinary, rules_prefilter()) == ordinary


def test_the_prefilter_finds_the_same_lines_before_and_after_it_is_compiled():
    prefilter = Prefilter([r"^FAIL \S+$", "(?i)out of memory", r"error: \d+"])
    lines = b"\nFAIL a\nOut Of Memory\nfine\n\nerror: 1, error: 2\nfail b\n"

    assert prefilter.indexes(lines) == [0, 1, 4]
    assert prefilter.indexes(lines + b"fine\n" * 100_000) == [0, 1, 4]


def test_every_trait_belongs_to_some_rule():
    assert {trait for rule in RULES for trait in rule.traits} == set(Trait)


def test_only_the_tools_own_code_asks_for_a_rule_by_its_id():
    folder = Path(whyred.diagnosis.__file__).parent
    engine = [path for path in folder.rglob("*.py") if "tools" not in path.relative_to(folder).parts]
    by_id = re.compile(r"""rule(?:_id|\.id)? (?:==|!=|in|not in) \(?"|report\.(?:has|hits|before|after)\(""")

    assert [path.name for path in engine if by_id.search(path.read_text(encoding="utf-8"))] == []
