"""Reads a job's annotations: GitHub's own verdicts, and the cause where the log is missing or silent."""

from collections.abc import Sequence
from dataclasses import replace

from whyred.category import Category
from whyred.diagnosis.categories import category_of_words
from whyred.diagnosis.custom import UserRules
from whyred.diagnosis.describing.failures import is_vague, one_line
from whyred.diagnosis.interruptions import PRECEDENCE, VERDICTS
from whyred.diagnosis.ranking.outcome import describe
from whyred.diagnosis.ranking.scoring import rank
from whyred.diagnosis.ranking.selection import select
from whyred.diagnosis.result import Annotation, Failure
from whyred.diagnosis.rule import Role
from whyred.diagnosis.scanning import match_line, scan
from whyred.diagnosis.signature import line_signature
from whyred.diagnosis.tools.ci_services.rules import INTERRUPTED
from whyred.logs.lines import Lines, read_line

MAX_ANNOTATIONS = 100

_MAX_MESSAGE_CHARACTERS = 8192
_PLATFORM_RULES = {rule.id for rule in VERDICTS}


def is_platform_verdict(failure: Failure) -> bool:
    return failure.rule in _PLATFORM_RULES


def not_in_log(annotations: Sequence[Annotation], error_lines: list[bytes]) -> list[Annotation]:
    """Each `##[error]` is an annotation too. Where the log gave no cause, other steps wrote them."""
    logged = {
        line.body
        for line in map(read_line, error_lines)
        if match_line(0, line).rule_id not in _PLATFORM_RULES
    }
    return [one for one in annotations if one.message.strip().partition("\n")[0].strip() not in logged]


def annotation_failures(annotations: Sequence[Annotation], user_rules: UserRules | None) -> list[Failure]:
    """GitHub's verdicts first, then what rules know. Of the rest the first, as a last resort."""
    errors = [one for one in annotations if one.level == "failure"]
    unique = dict.fromkeys([*errors, *(one for one in annotations if one.level != "failure")])
    found = [
        failure
        for annotation in list(unique)[:MAX_ANNOTATIONS]
        for failure in _read(annotation, user_rules)
        if annotation.level == "failure" or is_platform_verdict(failure)
    ]
    known: dict[object, Failure] = {}
    for failure in found:
        if failure.rule not in (None, INTERRUPTED.id):
            cascades = failure.category in (Category.BUILD, Category.LINT)
            known.setdefault(failure.rule if cascades else failure.signature, failure)
    ranked = sorted(known.values(), key=_precedence)
    return ranked or sorted(found, key=lambda one: (one.rule is not None, one.generic))[:1]


def _precedence(failure: Failure) -> int:
    ordered = is_platform_verdict(failure) and failure.category in PRECEDENCE
    return PRECEDENCE.index(failure.category) if ordered else len(PRECEDENCE)


def _read(annotation: Annotation, user_rules: UserRules | None) -> list[Failure]:
    message = annotation.message.strip()[:_MAX_MESSAGE_CHARACTERS]
    lines = Lines.of(message.encode(errors="replace") + b"\n")
    ranking = rank(lines, user_rules)
    known = (one for one in select(ranking) if one.candidate.rule and not one.rejected)
    failures = [describe(one.candidate, ranking.step, one.confidence) for one in known]
    if not failures:
        hits = scan(lines, user_rules, closing=len(lines))
        first = next((hit for hit in hits if hit.role in (None, Role.CAUSE, Role.WRAPPER)), None)
        if first is None or first.role is Role.WRAPPER:
            return []
        line = one_line(first.line.text)
        category = category_of_words(line) or category_of_words(one_line(annotation.title)) or Category.BUILD
        failures = [
            Failure(category, line, None, line_signature(one_line(first.line.body)), generic=is_vague(line))
        ]
    placed = annotation.path not in ("", ".github")
    return [
        replace(
            failure,
            line_number=None,
            excerpt=None,
            file=one_line(annotation.path) if placed else failure.file,
            file_line=annotation.line if placed else failure.file_line,
        )
        for failure in failures
    ]
