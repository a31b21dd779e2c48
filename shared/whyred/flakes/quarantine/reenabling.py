"""When a quarantined test has passed often enough to be trusted again, and when it has relapsed."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from whyred.model.base import Model
from whyred.model.flake import Checkpoint, Quarantine, QuarantinedTest, Sighting, Sign

DOUBT = 0.05  # the chance that a test which is as flaky as ever passes often enough
ASSUMED_RATE = 0.05  # of a test that was quarantined before any failure of it was measured
# A rate from a handful of runs is often far too high, and would re-enable a test after two or three passes.
HIGHEST_RATE = 0.25
LOWEST_RATE = 0.005
_LATEST_ARRIVAL = timedelta(hours=6)  # an outcome that is reported later than this may not be counted


class Observation(Model):
    """How one job did on the quarantined tests that it ran."""

    at: datetime
    family: str
    passed: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    issues: tuple[int, ...] = ()  # the quarantines of those tests that apply to the job's platform


def passes_needed(rate: float | None) -> int:
    """Return the fewest passes in a row that are implausible at this rate: 59 for 5%."""
    bounded = min(max(rate or ASSUMED_RATE, LOWEST_RATE), HIGHEST_RATE)
    return math.ceil(math.log(DOUBT) / math.log1p(-bounded))


def recount(test: QuarantinedTest, observations: Iterable[Observation]) -> QuarantinedTest:
    """Count the passes since the test last failed, by when the jobs finished and not when they were heard of.

    Passes count only in the jobs where the test has failed, if any are known: a thousand passes on Linux
    say nothing about a race on macOS.
    """
    seen = [each for each in observations if test.checkpoint is None or each.at > test.checkpoint.at]
    failures = [observation for observation in seen if test.test in observation.failed]
    families = tuple(sorted({*test.families, *(failure.family for failure in failures)}))
    last_failure = max((failure.at for failure in failures), default=None)
    passes = sum(
        (last_failure is None or observation.at > last_failure)
        and (not families or observation.family in families)
        and test.test in observation.passed
        for observation in seen
    )
    earlier = test.checkpoint.passes if test.checkpoint and not failures else 0
    return test.model_copy(update={"passes": earlier + passes, "families": families})


def counted_from(quarantine: Quarantine) -> datetime:
    """Return from when `with_new_counts` needs the observations."""
    return min((_checkpoint(test, quarantine).at for test in quarantine.tests), default=quarantine.opened_at)


def with_new_counts(quarantine: Quarantine, observations: Sequence[Observation]) -> Quarantine:
    """Recount each test, and move its checkpoint up to where no more outcomes are expected."""
    own = [each for each in observations if quarantine.issue in each.issues]
    if not (own and quarantine.is_open):
        return quarantine
    settled_at = max(each.at for each in own) - _LATEST_ARRIVAL
    settled = [each for each in own if each.at <= settled_at]
    tests = []
    for stored in quarantine.tests:
        checkpoint = _checkpoint(stored, quarantine)
        test = stored.model_copy(update={"checkpoint": checkpoint})
        if settled_at > checkpoint.at:
            checkpoint = Checkpoint(at=settled_at, passes=recount(test, settled).passes)
        tests.append(recount(test, own).model_copy(update={"checkpoint": checkpoint}))
    return quarantine.model_copy(update={"tests": tuple(tests)})


def most_outdated(stored: Sequence[Quarantine], counted: Sequence[Quarantine], most: int) -> list[int]:
    """Return the issues whose stored counts are furthest from their new ones. A failure comes first."""

    def lag(before: Quarantine, after: Quarantine) -> tuple[bool, int]:
        pairs = list(zip(before.tests, after.tests, strict=True))
        has_failed = any(new.passes < old.passes or new.families != old.families for old, new in pairs)
        return has_failed, max(new.passes - old.passes for old, new in pairs)

    changed = [(before, after) for before, after in zip(stored, counted, strict=True) if before != after]
    return [before.issue for before, _ in sorted(changed, key=lambda pair: lag(*pair), reverse=True)[:most]]


def has_recovered(quarantine: Quarantine) -> bool:
    tests = quarantine.tests
    return bool(tests) and all(test.passes >= passes_needed(test.rate) for test in tests)


def is_relapse(sighting: Sighting, *, run_created_at: datetime, closed_at: datetime) -> bool:
    """A run that began before the issue was closed may lack the fix, and a fork's log may be made up."""
    trusted = not (sighting.fork or sighting.explained or sighting.sign is Sign.PULL)
    return trusted and min(run_created_at, sighting.at) > closed_at


def _checkpoint(test: QuarantinedTest, quarantine: Quarantine) -> Checkpoint:
    """A test with passes but no checkpoint was counted by an earlier release, from other items."""
    return test.checkpoint or Checkpoint(at=quarantine.opened_at, passes=test.passes)
