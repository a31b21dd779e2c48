"""Tells the tests that failed in the end from those that passed on a retry."""

from whyred.category import Category
from whyred.diagnosis.passes import passed_tests
from whyred.diagnosis.ranking.candidate import Candidate
from whyred.diagnosis.ranking.features import Feature
from whyred.diagnosis.ranking.scanned_step import ScannedStep
from whyred.diagnosis.rule import Role
from whyred.diagnosis.tools.runner_output import FailedTest

_BARE = frozenset({Feature.FAILED_TEST})
_WITH_ERROR = _BARE | {Feature.TEST_WITH_ERROR}


def failed_and_recovered(
    tests: list[FailedTest], step: ScannedStep
) -> tuple[list[Candidate], list[Candidate]]:
    retried = _passed_on_retry(tests, step)
    failed: list[Candidate] = []
    recovered: list[Candidate] = []
    for test in tests:
        at = test.header.at if test.message_at is None else test.message_at
        features = _WITH_ERROR if test.message else _BARE
        candidate = Candidate(test.header, at, max(at, test.header.at), features, Category.TEST, test)
        (recovered if test.flaky or test.name in retried else failed).append(candidate)
    return failed, recovered


def _passed_on_retry(tests: list[FailedTest], step: ScannedStep) -> set[str]:
    """A pass counts only after a retry: under tox, the same test may pass in the next environment."""
    first_retry = step.after(Role.RETRY, tests[0].header.at) if tests else None
    if first_retry is None:
        return set()
    last_retry = step.all(Role.RETRY)[-1]
    failing = {hit.fields().get("test") for hit in step.hits if hit.at > last_retry and hit.role is Role.TEST}
    retried = {
        test.name
        for test in tests
        if test.header.at < last_retry and failing.isdisjoint((test.name, test.header.fields().get("test")))
    }
    # A retrying action runs the whole command again, which need not list the tests that pass.
    if step.lines[last_retry].body.startswith("Attempt ") and step.after(Role.TESTS_END, last_retry):
        return retried
    return retried & passed_tests([step.lines.raw(first_retry)]) if retried else retried
