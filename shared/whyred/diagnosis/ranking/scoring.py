"""Gathers a step's candidates, gives each its features, and scores them."""

from typing import NamedTuple

from whyred.diagnosis.custom import UserRules
from whyred.diagnosis.ranking import model
from whyred.diagnosis.ranking.candidate import Candidate, ScoredCandidate
from whyred.diagnosis.ranking.context import in_context
from whyred.diagnosis.ranking.known_causes import known_causes
from whyred.diagnosis.ranking.other_lines import formatters_lists, other_lines
from whyred.diagnosis.ranking.retried_tests import failed_and_recovered
from whyred.diagnosis.ranking.scanned_step import ScannedStep
from whyred.diagnosis.ranking.vetoes import vetoes
from whyred.diagnosis.scanning import scan
from whyred.diagnosis.tools.failed_tests import failed_tests
from whyred.diagnosis.tools.runner_output import MAX_TESTS
from whyred.logs.lines import Lines

_NEAR_THE_END = 100  # lines


class Ranking(NamedTuple):
    step: ScannedStep
    candidates: list[ScoredCandidate]  # best first, and the vetoed ones last
    recovered: list[Candidate]  # tests that passed on a retry
    truncated: bool


def rank(lines: Lines, user_rules: UserRules | None, command: str = "", job: str = "") -> Ranking:
    return rank_step(ScannedStep(lines, scan(lines, user_rules), user_rules, command, job))


def rank_step(step: ScannedStep) -> Ranking:
    all_tests = failed_tests(step.report)
    tests = all_tests[:MAX_TESTS]
    failed, recovered = failed_and_recovered(tests, step)
    others = known_causes(step, tests_found=bool(tests))
    if failed or any(_settles_it(one, step) for one in others):
        others = sorted(others + formatters_lists(step), key=lambda one: one.hit.at)
    else:
        others = other_lines(step, others)
    others = in_context(others, step, failed[0].at if failed else None)
    score = model.fitted_model().score
    reasons = [""] * len(failed) + vetoes(others, tests, step)
    scored = [
        ScoredCandidate(one, score(one.features), reason)
        for one, reason in zip(failed + others, reasons, strict=True)
    ]
    return Ranking(step, sorted(scored, key=_order), recovered, len(all_tests) > MAX_TESTS)


def _settles_it(candidate: Candidate, step: ScannedStep) -> bool:
    """No line that a rule does not know would beat this one, so there is no need to read them."""
    is_near = len(step.lines) - candidate.last < _NEAR_THE_END
    return candidate.is_sure and is_near and not step.in_finished_test_run(candidate.hit.at)


def _order(one: ScoredCandidate) -> tuple[bool, bool, float, int]:
    """Of equal candidates the first in the log wins."""
    is_certain = one.candidate.is_certain
    return bool(one.rejected), not is_certain, 0 if is_certain else -one.score, one.candidate.at
