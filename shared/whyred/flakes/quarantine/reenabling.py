"""When a quarantined test has passed often enough to be trusted again, and when it has relapsed."""

import math
from collections.abc import Iterable
from datetime import datetime

from whyred.model.base import Model
from whyred.model.flake import Quarantine, QuarantinedTest, Sighting, Sign

DOUBT = 0.05  # the chance that a test which is as flaky as ever gets through
ASSUMED_RATE = 0.05  # of a test that was quarantined before any failure of it was measured
# A rate from a handful of runs is often far too high, and would re-enable a test after two or three passes.
HIGHEST_RATE = 0.25
LOWEST_RATE = 0.005


class Observation(Model):
    """How one job did on the tests of a quarantine."""

    at: datetime
    family: str
    passed: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()


def passes_needed(rate: float | None) -> int:
    """The fewest passes in a row that are implausible at this rate: 59 for 5%."""
    bounded = min(max(rate or ASSUMED_RATE, LOWEST_RATE), HIGHEST_RATE)
    return math.ceil(math.log(DOUBT) / math.log1p(-bounded))


def recount(test: QuarantinedTest, observations: Iterable[Observation]) -> QuarantinedTest:
    """By when the jobs finished, so the order of arrival is of no account.

    Passes count only in the jobs where the test has failed, if any are known: a thousand passes on Linux
    say nothing about a race on macOS.
    """
    seen = list(observations)
    failures = [observation for observation in seen if test.test in observation.failed]
    families = tuple(sorted({*test.families, *(failure.family for failure in failures)}))
    last_failure = max((failure.at for failure in failures), default=None)
    passes = sum(
        test.test in observation.passed
        and (last_failure is None or observation.at > last_failure)
        and (not families or observation.family in families)
        for observation in seen
    )
    return test.model_copy(update={"passes": passes, "families": families})


def has_recovered(quarantine: Quarantine) -> bool:
    tests = quarantine.tests
    return bool(tests) and all(test.passes >= passes_needed(test.rate) for test in tests)


def is_relapse(sighting: Sighting, *, run_created_at: datetime, closed_at: datetime) -> bool:
    """A run that began before the issue was closed may lack the fix, and a fork's log may be made up."""
    trusted = not (sighting.fork or sighting.explained or sighting.sign is Sign.PULL)
    return trusted and min(run_created_at, sighting.at) > closed_at
