"""Hands a reported candidate over for description, with its category and confidence."""

from collections.abc import Iterator
from dataclasses import replace

from whyred.category import Category
from whyred.diagnosis.categories import category_of
from whyred.diagnosis.describing import failures
from whyred.diagnosis.describing.chosen import ChosenLine
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.ranking.candidate import Candidate
from whyred.diagnosis.ranking.features import Feature
from whyred.diagnosis.ranking.messages import message_of
from whyred.diagnosis.ranking.scanned_step import ScannedStep
from whyred.diagnosis.result import Failure
from whyred.diagnosis.rule import Trait

_SYNTAX_ERROR = Pattern(
    r"""(?i)syntax|expect(?:ed|ing) (?:an? |one of )?[`'"‘]?[^\w\s`'"‘]|[^\w\s]['"] expected"""
    r"""|unexpected (?:token|end)"""
)
_NO_CAUSE_GIVEN = frozenset({Feature.PASSES_IT_ON, Feature.GAVE_UP})


def describe(
    candidate: Candidate,
    step: ScannedStep,
    confidence: float | None = None,
    *,
    with_excerpt_lines: bool = False,
) -> Failure:
    hit = candidate.hit._replace(rule=candidate.rule)
    at = candidate.at if step.lines[candidate.at].body else hit.at  # the log may end before the message
    category = category_of(candidate, step)
    is_guess = category is Category.UNKNOWN  # a failure needs some category, and `unknown` means no cause
    chosen = ChosenLine(
        hit, at, candidate.last, Category.BUILD if is_guess else category, candidate.category, candidate.test
    )
    failure = failures.describe(chosen, step.report, with_excerpt_lines=with_excerpt_lines)
    is_generic = failure.generic or not _NO_CAUSE_GIVEN.isdisjoint(candidate.features)
    return replace(
        failure, generic=is_generic, guessed=is_guess, confidence=confidence and round(confidence, 2)
    )


def further_findings(first: Candidate, failure: Failure, step: ScannedStep) -> Iterator[Failure]:
    """A checker's findings after `first`, which `failure` describes. A pull request may have added any.

    A compiler's errors after a syntax error in the same file may only follow from it. Which files of a C
    build fail depends on how far its parallel jobs got, so only the first one's errors are listed.
    """
    is_compiler = first.category is Category.BUILD
    if not is_compiler and first.category is not Category.LINT:
        return
    unparsed = {failure.file} if is_compiler and _SYNTAX_ERROR.found_in(failure.line) else set()
    for hit in first.followers:
        if is_compiler and hit.rule is not first.rule:
            continue
        finding = describe(
            first._replace(hit=hit, at=message_of(hit, step), last=hit.at), step, failure.confidence
        )
        is_reliable = not is_compiler or hit.has(Trait.CHECKS_EVERY_FILE) or finding.file == failure.file
        if finding.file and is_reliable and finding.file not in unparsed:
            yield replace(finding, category=failure.category, further=True)
        if is_compiler and _SYNTAX_ERROR.found_in(finding.line):
            unparsed.add(finding.file)
