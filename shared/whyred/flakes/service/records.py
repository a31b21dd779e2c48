"""Keeps flake records. Every scope writes them, so evidence is idempotent and records are derived anew."""

from collections.abc import Sequence
from datetime import datetime

from whyred.config.schema import Config
from whyred.flakes.evidence import describe_flake, failure_rate, flaky_since, pieces_of_evidence, stronger
from whyred.messages.notices import FlakeChanged
from whyred.messages.outbox import Outbox
from whyred.model.breakage import PlacedSighting
from whyred.model.flake import Flake
from whyred.model.result import Outcome, Result
from whyred.model.run import Scope
from whyred.store.partitions import Store, padded
from whyred.verdicts.service.pulls import review_pulls_that_saw

MOST_SIGHTINGS = 200
_MOST_FAMILIES = 3  # whose results give the rate
_MOST_RESULTS = 100  # of each


def record_sighting(key: str, sighting: PlacedSighting, store: Store) -> None:
    store.sightings(key).update(padded(sighting.job.run_id), lambda known: stronger(known, sighting))


def known_flaky_since(key: str, store: Store, config: Config, *, with_forks: bool = True) -> datetime | None:
    sightings, needed = _sightings(key, store), config.thresholds.flake_evidence
    sightings = [sighting for sighting in sightings if with_forks or not sighting.fork]
    if len(sightings) < needed:
        return None
    return flaky_since(pieces_of_evidence(sightings, store.breakages(key).query()), needed)


def refresh_flake(key: str, store: Store, config: Config, outbox: Outbox, *, asker: Scope) -> None:
    flakes = store.flakes()
    known = flakes.get(key)
    if known_flaky_since(key, store, config) is None:
        if known:
            review_pulls_that_saw(key, store, outbox, besides=asker)
            flakes.delete(key)
        return
    flakes.update(key, lambda _: _described(key, store, config, outbox.repository.default_branch))
    if known is None:
        review_pulls_that_saw(key, store, outbox, besides=asker)
    if config.github.flaky_issues:
        outbox.to_notify(FlakeChanged(**outbox.envelope, key=key))


def _described(key: str, store: Store, config: Config, default_branch: str) -> Flake | None:
    sightings, breakages = _sightings(key, store), store.breakages(key).query()
    needed = config.thresholds.flake_evidence
    if flaky_since(pieces_of_evidence(sightings, breakages), needed) is None:  # another writer retracted one
        return None
    failures, runs = failure_rate(
        sightings[0].cause, _recent_results(sightings, store, default_branch), breakages
    )
    return describe_flake(key, sightings, breakages, needed=needed, failures=failures, runs=runs)


def _sightings(key: str, store: Store) -> list[PlacedSighting]:
    return store.sightings(key).query(descending=True, limit=MOST_SIGHTINGS)


def _recent_results(sightings: Sequence[PlacedSighting], store: Store, default_branch: str) -> list[Result]:
    results: list[Result] = []
    families = list(dict.fromkeys((s.family_key, s.branch or default_branch) for s in sightings))
    for family, branch in families[:_MOST_FAMILIES]:
        results += store.timeline(branch, family).query(descending=True, limit=_MOST_RESULTS)
    for family in {family for family, _ in families[:_MOST_FAMILIES]}:
        results += store.pull_timeline(family).query(descending=True, limit=_MOST_RESULTS)
    return [result for result in results if result.outcome in (Outcome.PASSED, Outcome.FAILED)]
