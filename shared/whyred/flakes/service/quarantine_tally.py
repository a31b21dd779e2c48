"""Counts the passes and failures of quarantined tests.

Each job's outcomes are one item, so a repeated message changes nothing. A job rewrites only a few
quarantines' records, however many it ran; the others catch up with later jobs.
"""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from whyred.clock import timestamp
from whyred.diagnosis.result import Diagnosis
from whyred.flakes.quarantine.issue_text import shown_passes
from whyred.flakes.quarantine.observing import JobOutcomes, observation_of
from whyred.flakes.quarantine.outcomes import excused_tests
from whyred.flakes.quarantine.platforms import applies_to
from whyred.flakes.quarantine.reenabling import (
    Observation,
    counted_from,
    has_recovered,
    most_outdated,
    with_new_counts,
)
from whyred.flakes.service.quarantines import Watch, publish, watches
from whyred.incidents.families import platform_of
from whyred.messages.notices import QuarantineChanged
from whyred.messages.outbox import Outbox
from whyred.model.diagnosis import Evidence
from whyred.model.flake import Quarantine
from whyred.model.result import Result
from whyred.model.run import Run
from whyred.store import registry
from whyred.store.partitions import Store, padded

MOST_REWRITTEN = 5  # records, for one job
_MOST_OBSERVATIONS = 1000
# Every job asks for the watches. A job that ends this soon after a quarantine opened ran without it.
_WATCHES_REMEMBERED = timedelta(minutes=1)


def watches_for(store: Store, run: Run, result: Result) -> list[Watch]:
    """Return the open quarantines of tests that this job could say something about."""
    if run.fork or result.bad_runner:
        return []
    system = platform_of(result.labels, result.name)
    return [
        watch
        for watch in watches(store).recall_all(within=_WATCHES_REMEMBERED)
        if watch.has_tests
        and result.finished_at > watch.opened_at
        and applies_to(watch.platforms, system, result.name)
    ]


def note_failed_job(
    evidence: Evidence, diagnosis: Diagnosis, log: Iterable[bytes], store: Store, outbox: Outbox
) -> None:
    """A quarantined test that failed starts counting its passes again."""
    if watched := watches_for(store, evidence.run, evidence.result):
        failed = excused_tests(log) | {failure.test for failure in diagnosis.recovered if failure.test}
        # A pull request may break the test by its own change, so there only a known error counts.
        failed |= set(diagnosis.tests) if evidence.run.watched else set()
        outcomes = JobOutcomes(failed=failed, signatures={each.signature for each in diagnosis.failures})
        observe(evidence.result, outcomes, [watch.issue for watch in watched], store, outbox)


def observe(
    result: Result, outcomes: JobOutcomes, issues: Sequence[int], store: Store, outbox: Outbox
) -> Sequence[int]:
    """Count a job towards the quarantines with these issues. Return those whose tests it ran."""
    quarantines = list(store.quarantines().get_many(map(padded, issues)).values()) if any(outcomes) else []
    observation = observation_of(result, outcomes, quarantines)
    if not observation.issues:
        return ()
    key = f"{timestamp(result.finished_at)}#{result.job_id}"
    store.open(registry.QUARANTINE_OUTCOMES, Observation).put(key, observation)
    stored = [quarantine for quarantine in quarantines if quarantine.issue in observation.issues]
    seen = _observations(stored, store)
    counted = [with_new_counts(quarantine, seen) for quarantine in stored]
    outdated = most_outdated(stored, counted, MOST_REWRITTEN)
    # Sent first, since a retry would find nothing outdated. `notify` counts for itself.
    outbox.to_notify_many(
        QuarantineChanged(**outbox.envelope, issue=after.issue)
        for before, after in zip(stored, counted, strict=True)
        if has_recovered(after) or (after.issue in outdated and _progress(after) != _progress(before))
    )
    for before, after in zip(stored, counted, strict=True):
        if after.issue in outdated:
            _save_counts(after.issue, seen, store)
            if [test.families for test in before.tests] != [test.families for test in after.tests]:
                publish(store, outbox, after.issue)
    return observation.issues


def count_passes(store: Store, outbox: Outbox, issue: int) -> Quarantine | None:
    """Bring one record's counts up to date."""
    quarantine = store.quarantines().get(padded(issue))
    if quarantine and quarantine.is_open and quarantine.tests:
        quarantine = _save_counts(issue, _observations([quarantine], store), store)
    publish(store, outbox, issue)
    return quarantine


def _save_counts(issue: int, seen: Sequence[Observation], store: Store) -> Quarantine | None:
    return store.quarantines().update(padded(issue), lambda stored: stored and with_new_counts(stored, seen))


def _observations(quarantines: Sequence[Quarantine], store: Store) -> list[Observation]:
    since = timestamp(min(map(counted_from, quarantines)))
    outcomes = store.open(registry.QUARANTINE_OUTCOMES, Observation)
    return outcomes.query(first=since, descending=True, limit=_MOST_OBSERVATIONS)


def _progress(quarantine: Quarantine) -> list[int]:
    return [shown_passes(test) for test in quarantine.tests if quarantine.by_whyred]
