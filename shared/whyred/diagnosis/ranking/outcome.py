"""Hands a winning candidate over for description, with its category."""

from whyred.diagnosis.categories import category_of
from whyred.diagnosis.describing import failures
from whyred.diagnosis.describing.chosen import ChosenLine
from whyred.diagnosis.ranking.candidates import Candidate
from whyred.diagnosis.ranking.scoring import Ranking
from whyred.diagnosis.result import Failure


def describe(candidate: Candidate, ranking: Ranking, *, with_excerpt_lines: bool) -> Failure:
    hit, category = candidate.hit._replace(rule=candidate.rule), category_of(candidate, ranking)
    chosen = ChosenLine(hit, candidate.at, candidate.last, category, candidate.category, candidate.test)
    return failures.describe(chosen, ranking.report, with_excerpt_lines=with_excerpt_lines)
