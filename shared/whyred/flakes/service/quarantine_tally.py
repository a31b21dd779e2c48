"""Counts the passes and failures of quarantined tests. Each job is one item, so repeats change nothing."""

from collections.abc import Collection as Names
from collections.abc import Iterable

from whyred.clock import timestamp
from whyred.diagnosis.result import Diagnosis, Failure
from whyred.flakes.quarantine.names import covers
from whyred.flakes.quarantine.outcomes import excused_tests
from whyred.flakes.quarantine.platforms import applies_to
from whyred.flakes.quarantine.reenabling import Observation, recount
from whyred.flakes.service.quarantines import Watch, publish, watches
from whyred.incidents.families import platform_of, shard_of
from whyred.messages.outbox import Outbox
from whyred.model.diagnosis import Evidence
from whyred.model.flake import Quarantine, QuarantinedTest
from whyred.model.result import Result
from whyred.model.run import Run
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import Store, padded

_NEWEST = 2000  # observations read; no test needs more than 600 passes


def watches_for(store: Store, run: Run, result: Result) -> list[Watch]:
    """The open quarantines of tests that this job could say something about."""
    if run.fork:
        return []
    system = platform_of(result.labels, result.name)
    return [
        watch
        for watch in watches(store).query()
        if watch.has_tests
        and result.finished_at > watch.opened_at
        and applies_to(watch.platforms, system, result.name)
    ]


def note_failed_job(
    evidence: Evidence, diagnosis: Diagnosis, log: Iterable[bytes], store: Store, outbox: Outbox
) -> None:
    """A quarantined test that failed starts counting its passes again."""
    watched = watches_for(store, evidence.run, evidence.result)
    if not watched:
        return
    failed = excused_tests(log) | {failure.test for failure in diagnosis.recovered if failure.test}
    # A pull request may break the test by its own change, so there only a known error counts.
    failed |= set(diagnosis.tests) if evidence.run.watched else set()
    for watch in watched:
        observe(
            store, outbox, watch.issue, evidence.result, passed=(), failed=failed, known=diagnosis.failures
        )


def observe(
    store: Store,
    outbox: Outbox,
    issue: int,
    result: Result,
    *,
    passed: Names[str],
    failed: Names[str],
    known: Names[Failure] = (),
) -> bool:
    """Whether the job ran any of the quarantine's tests. `known` count only with a quarantined signature."""
    quarantine = store.quarantines().get(padded(issue))
    tests = quarantine.tests if quarantine else ()
    signatures = {failure.signature for failure in known}
    failures = [test.test for test in tests if _is_among(test, failed) or signatures & {*test.signatures}]
    passes = [test.test for test in tests if test.test not in failures and _is_among(test, passed)]
    if not passes and not failures:
        return False
    observation = Observation(
        at=result.finished_at,
        family=shard_of(result.job).family,
        passed=tuple(passes),
        failed=tuple(failures),
    )
    _observations(store, issue).put(f"{timestamp(result.finished_at)}#{result.job_id}", observation)
    count_passes(store, outbox, issue)
    return True


def count_passes(store: Store, outbox: Outbox, issue: int) -> Quarantine | None:
    def counted(quarantine: Quarantine | None) -> Quarantine | None:
        if quarantine is None or not quarantine.is_open:
            return quarantine
        seen = _observations(store, issue).query(
            first=timestamp(quarantine.opened_at), descending=True, limit=_NEWEST
        )
        return quarantine.model_copy(
            update={"tests": tuple(recount(test, seen) for test in quarantine.tests)}
        )

    quarantine = store.quarantines().update(padded(issue), counted)
    publish(store, outbox, issue)
    return quarantine


def _observations(store: Store, issue: int) -> Collection[Observation]:
    """By `<finish time>#<job id>`."""
    return store.open(registry.QUARANTINE_OBSERVATIONS, Observation, issue)


def _is_among(test: QuarantinedTest, names: Names[str]) -> bool:
    return test.test in names or any(covers(test.test, name) for name in names)
