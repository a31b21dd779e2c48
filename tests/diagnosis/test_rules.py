import pytest

from whyred.diagnosis.lines import read_line
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.rule import Role
from whyred.diagnosis.rules.catalogue import RULES
from whyred.diagnosis.scanning import cued_indexes, match_line

each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)


def rule_for(example):
    return match_line(0, read_line(example.encode())).rule_id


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


@pytest.mark.parametrize(
    "rule", [rule for rule in RULES if rule.role not in (Role.NOISE, Role.WRAPPER)], ids=lambda rule: rule.id
)
def test_examples_have_a_cue_and_so_are_seen_anywhere_in_a_step(rule):
    assert [example for example in rule.matches if not list(cued_indexes(example.encode() + b"\n"))] == []
