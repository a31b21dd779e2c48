import pytest

from whyred.category import Category
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.rule import CERTAIN, SURE, Role
from whyred.diagnosis.scanning import match_line
from whyred.diagnosis.tools.catalogue import RULES
from whyred.diagnosis.tools.cues import ANYWHERE, NEAR_THE_END
from whyred.logs.lines import read_line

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


def uncued(rule, cue):
    return [example for example in rule.matches if not list(cue.line_ends(f"\n{example}\n".encode()))]


def test_causes_and_warnings_are_seen_near_the_end_of_a_step():
    rules = [rule for rule in RULES if rule.role not in (Role.NOISE, Role.WRAPPER)]
    assert [example for rule in rules for example in uncued(rule, NEAR_THE_END)] == []


def test_test_reports_and_tools_findings_are_seen_anywhere_in_a_step():
    findings = (Category.BUILD, Category.LINT, Category.TEST)
    rules = [
        rule
        for rule in RULES
        if rule.role not in (Role.NOISE, Role.WRAPPER, Role.WARNING, Role.SUCCESS, Role.CAUSE)
        or rule.weight == CERTAIN
        or (rule.weight == SURE and rule.category in findings)
    ]
    assert [example for rule in rules for example in uncued(rule, ANYWHERE)] == []
