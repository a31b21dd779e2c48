"""Finds the quarantined tests among those that a job passed and failed."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from whyred.flakes.quarantine.names import NameIndex
from whyred.flakes.quarantine.reenabling import Observation
from whyred.incidents.families import shard_of
from whyred.model.flake import Quarantine
from whyred.model.result import Result


class JobOutcomes(NamedTuple):
    passed: Collection[str] = ()  # tests, and suites that passed whole
    failed: Collection[str] = ()
    signatures: Collection[str] = ()  # of failures that count only if they are a quarantine's known error


def observation_of(result: Result, outcomes: JobOutcomes, quarantines: Sequence[Quarantine]) -> Observation:
    passed, failed = NameIndex(outcomes.passed), NameIndex(outcomes.failed)
    passes, failures, issues = set(), set(), set()
    for quarantine in quarantines:
        for test in quarantine.tests:
            if failed.covered_by(test.test) or any(each in outcomes.signatures for each in test.signatures):
                failures.add(test.test)
            elif passed.covered_by(test.test) or test.suite in outcomes.passed:
                passes.add(test.test)
            else:
                continue
            issues.add(quarantine.issue)
    return Observation(
        at=result.finished_at,
        family=shard_of(result.job).family,
        passed=tuple(sorted(passes)),
        failed=tuple(sorted(failures)),
        issues=tuple(sorted(issues)),
    )
