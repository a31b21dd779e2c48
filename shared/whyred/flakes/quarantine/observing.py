"""Finds the quarantined tests among those that a job passed and failed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from whyred.flakes.quarantine.names import covers, flattened, parse_name
from whyred.flakes.quarantine.reenabling import Observation
from whyred.incidents.families import shard_of
from whyred.model.flake import Quarantine
from whyred.model.result import Result


class JobOutcomes(NamedTuple):
    passed: Collection[str] = ()
    failed: Collection[str] = ()
    signatures: Collection[str] = ()  # of failures that count only if they are a quarantine's known error


class NameIndex:
    """Many tests' names, searchable by a name that covers them."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = defaultdict(list)
        for name in names:
            for key in {parse_name(name).test, flattened(name)}:
                self._names[key].append(name)

    def covered_by(self, listed: str) -> list[str]:
        keys = dict.fromkeys((parse_name(listed).test, flattened(listed)))
        found = (name for key in keys for name in self._names.get(key, ()) if covers(listed, name))
        return list(dict.fromkeys(found))


def observation_of(result: Result, outcomes: JobOutcomes, quarantines: Sequence[Quarantine]) -> Observation:
    passed, failed = NameIndex(outcomes.passed), NameIndex(outcomes.failed)
    passes, failures, issues = set(), set(), set()
    for quarantine in quarantines:
        for test in quarantine.tests:
            if failed.covered_by(test.test) or any(each in outcomes.signatures for each in test.signatures):
                failures.add(test.test)
            elif passed.covered_by(test.test):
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
