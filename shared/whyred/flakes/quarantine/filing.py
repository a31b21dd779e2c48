"""Which flakes get an issue, and which issue."""

import re
from collections.abc import Sequence

from whyred.diagnosis.signature import normalise
from whyred.flakes.quarantine.names import covers, is_same_test
from whyred.flakes.quarantine.platforms import SYSTEMS
from whyred.incidents.families import shard_of
from whyred.model.flake import Flake, Quarantine, QuarantinedTest, Sighting
from whyred.model.result import Cause

MOST_TESTS = 100  # in one issue
_TELLING_WORDS = 5
_COMPARISON = re.compile(r"(?i)assert|expect|equal|timed? ?out|exit")


def trusted_evidence(flake: Flake) -> list[Sighting]:
    """Return the evidence, newest first, without that of forks, whose logs strangers write."""
    evidence = [sighting for sighting in flake.evidence if not (sighting.fork or sighting.explained)]
    return sorted(evidence, key=lambda sighting: sighting.at, reverse=True)


def trusted_cause(flake: Flake) -> Cause:
    """Return the cause as the oldest trusted run showed it, so that an issue's text stays the same."""
    evidence = trusted_evidence(flake)
    proven = [sighting for sighting in evidence if sighting.passed_again] or evidence
    return proven[-1].cause if proven else flake.cause


def reason_of(cause: Cause) -> str:
    return cause.message or cause.line or ""


def entry_for(flake: Flake) -> QuarantinedTest | None:
    """Return the flake's entry on the quarantine list, or None if it cannot be quarantined."""
    cause = trusted_cause(flake)
    if not (flake.is_flaky and flake.can_quarantine and cause.test and cause.signature) or cause.generic:
        return None
    jobs = {sighting.job.job for sighting in trusted_evidence(flake)}
    if not jobs:
        return None
    return QuarantinedTest(
        test=cause.test,
        signatures=(cause.signature,),
        reasons=(reason_of(cause),),
        rate=flake.rate or None,
        suite=cause.suite,
        families=tuple(sorted({shard_of(job).family for job in jobs})),
    )


def platforms_of(flakes: Sequence[Flake]) -> tuple[str, ...]:
    """Return the systems on which they failed, or nothing, which means all, if one is not known."""
    seen = {sighting.platform for flake in flakes for sighting in trusted_evidence(flake)}
    return tuple(sorted(seen)) if seen <= {*SYSTEMS} else ()


def names_test(quarantine: Quarantine, entry: QuarantinedTest) -> bool:
    if quarantine.by_whyred:
        return any(_is_entry_for(test, entry) for test in quarantine.tests)
    return any(covers(test.test, entry.test) for test in quarantine.tests)


def excuses_all_of(quarantine: Quarantine, entry: QuarantinedTest) -> bool:
    """Return whether the quarantine already excuses the test's errors, on every platform."""
    return not quarantine.platforms and any(
        not test.signatures or (entry.signatures and {*entry.signatures} <= {*test.signatures})
        for test in quarantine.tests
        if covers(test.test, entry.test)
    )


def with_entry(quarantine: Quarantine, entry: QuarantinedTest) -> Quarantine:
    """Add the test, or other errors of a test that is listed."""
    tests = list(quarantine.tests)
    index = next((index for index, test in enumerate(tests) if _is_entry_for(test, entry)), None)
    if index is None:
        return quarantine.model_copy(update={"tests": (*tests, entry)})
    known = tests[index]
    errors = dict(zip(entry.signatures, entry.reasons, strict=True))
    # A test with no signatures is excused for every error, and adding one would narrow that.
    added = {key: error for key, error in errors.items() if known.signatures and key not in known.signatures}
    tests[index] = known.model_copy(
        update={
            "signatures": (*known.signatures, *added),
            "reasons": (*known.reasons, *added.values()),
            "families": tuple(sorted({*known.families, *entry.families})),
            # Excused failures are not counted, so a rate that is measured during a quarantine is too low.
            "rate": known.rate if quarantine.is_open else entry.rate,
        }
    )
    return quarantine.model_copy(update={"tests": tuple(tests)})


def measured(quarantine: Quarantine, entry: QuarantinedTest) -> Quarantine:
    """Record where and how often the test of a person's issue fails. The issue still excuses every error."""
    tests = [
        test.model_copy(
            update={
                "rate": test.rate or entry.rate,
                "families": tuple(sorted({*test.families, *entry.families})),
            }
        )
        if covers(test.test, entry.test)
        else test
        for test in quarantine.tests
    ]
    return quarantine.model_copy(update={"tests": tuple(tests)})


def has_one_cause(one: Flake, other: Flake) -> bool:
    """Return whether two tests have one error, and fail together or with an error too rare for chance."""
    error = normalise(reason_of(trusted_cause(one)))
    if not error or error != normalise(reason_of(trusted_cause(other))):
        return False
    jobs = [{sighting.job.job_id for sighting in trusted_evidence(flake)} for flake in (one, other)]
    together = 2 * len(jobs[0] & jobs[1]) > min(map(len, jobs))
    particular = len(re.findall(r"[^\W\d]{2,}", error)) >= _TELLING_WORDS and not _COMPARISON.search(error)
    return together or particular


def _is_entry_for(test: QuarantinedTest, entry: QuarantinedTest) -> bool:
    return not {*entry.signatures}.isdisjoint(test.signatures) or is_same_test(test.test, entry.test)
