"""The category of a cause whose rule leaves it open, by its words and by what its step was for."""

from whyred.category import Category
from whyred.diagnosis.purpose import Purpose, subjects
from whyred.diagnosis.ranking.candidates import Candidate
from whyred.diagnosis.ranking.evidence import OF_A_FINDING
from whyred.diagnosis.ranking.scoring import Ranking
from whyred.diagnosis.rule import CERTAIN, MessagePlace
from whyred.diagnosis.scanning import match_line

_SHORT_STEP = 20  # lines


def category_of(candidate: Candidate, ranking: Ranking) -> Category:
    category, lines, purpose = candidate.category, ranking.report.lines, ranking.purpose
    if category is Category.BUILD and candidate.weight < CERTAIN and _compiler_is_a_check(candidate, ranking):
        return Category.LINT
    if category is not Category.UNKNOWN:
        return category
    if candidate.rule and candidate.rule.message is MessagePlace.BELOW:
        inner = match_line(candidate.at, lines[candidate.at]).rule
        if inner and inner.category is not Category.UNKNOWN:
            return inner.category
    if candidate.hit.rule_id == "finding":
        return Category.BUILD if purpose.subjects[:1] == [Category.BUILD] else Category.LINT
    said = subjects(f"{candidate.hit.line.body} {lines[candidate.at].body}")
    if purpose.is_errand:
        return next((one for one in said if one in (Category.INFRA, Category.DEPENDENCY)), Category.CONFIG)
    if purpose.only_lints or _is_a_checks_complaint(candidate, purpose, said):
        return Category.LINT
    if named := said + purpose.subjects + purpose.job_subjects:
        return named[0]
    if candidate.hit.line.level == "annotated":
        return Category.CONFIG
    # Builds and tests name themselves and print much. What says little, in its own words, is some check.
    is_terse = not candidate.rule and bool(purpose.command) and len(lines) < _SHORT_STEP
    return Category.LINT if is_terse else Category.BUILD


def _is_a_checks_complaint(candidate: Candidate, purpose: Purpose, said: list[Category]) -> bool:
    if not said:
        is_finding = not purpose.subjects and any(reason in candidate.reasons for reason in OF_A_FINDING)
        return is_finding or (purpose.is_check and not (candidate.rule and purpose.subjects))
    # A check may well speak of tests, packages or docs: they are what it checks.
    return purpose.is_check and not candidate.rule and said[0] not in (Category.INFRA, Category.CONFIG)


def _compiler_is_a_check(candidate: Candidate, ranking: Ranking) -> bool:
    """Compilers also serve as linters and type checkers."""
    rule_id, purpose = candidate.hit.rule_id, ranking.purpose
    if purpose.only_lints:
        return True
    if rule_id == "tsc":
        return Category.LINT in purpose.subjects or Category.BUILD not in purpose.subjects
    if rule_id == "rust-diagnostic":
        below = ranking.report.lines.filled(candidate.at, candidate.at + 25)
        return any("clippy" in line.body for _, line in below)
    return rule_id == "go-build" and Category.LINT in purpose.subjects
