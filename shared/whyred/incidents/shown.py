"""The causes that each of a family's results shows, and which to follow when there are very many.

A job may fail thousands of tests. Its result then holds a sample of the causes and a fingerprint of each of
the others, so a cause that enters the sample late is still known to have been there.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from whyred.hashing import short_hash
from whyred.incidents.timeline import Series
from whyred.model.result import Cause, PlacedResult, Result

MOST_STARTED = 25  # new causes followed in one result
_MOST_FOLLOWED = 100  # past this, a result starts only a few more
_FEW = 3
_LASTING = 10
_UNSAMPLED_RANK = 10


@dataclass(frozen=True)
class ShownCause:
    """A cause in one result of a family, with the shards that showed it."""

    cause: Cause
    rank: int
    results: list[PlacedResult]


def cause_key(cause: Cause, lane_key: str, step: str | None) -> str:
    """A failure with no signature matches only itself: the same family, step and category."""
    if cause.signature:
        return cause.signature
    return "unknown-" + short_hash(f"{lane_key}\n{step}\n{cause.category}", 16)


def keys_of(results: Iterable[Result], family_key: str) -> set[str]:
    return {cause_key(cause, family_key, result.failed_step) for result in results for cause in result.causes}


def fingerprint(signature_or_test: str) -> str:
    return short_hash(signature_or_test, 6)


def fingerprints_of(cause: Cause) -> set[str]:
    return {fingerprint(name) for name in (cause.signature, cause.test) if name}


def shown_in_series(series: Series, known_before: Iterable[Cause]) -> list[dict[str, ShownCause]]:
    """Return the causes of each result in the series, by key."""
    failed = [result for each in series.results for result in each.failed]
    by_fingerprint: dict[str, Cause] = {}
    if any(result.other_causes for result in failed):
        known = (*known_before, *(cause for result in failed for cause in result.causes))
        by_fingerprint = {mark: cause for cause in known for mark in fingerprints_of(cause)}
    return [_shown(each.failed, series.key, by_fingerprint) for each in series.results]


def to_start(
    every: Sequence[Mapping[str, ShownCause]], index: int, extended: Collection[str]
) -> dict[str, ShownCause]:
    """Return the causes of one result that begin a span. One that was left out before stays out."""
    shown = every[index]
    before = every[index - 1] if index and extended else {}
    fresh = sorted(
        (key for key in shown if key not in extended and key not in before),
        key=lambda key: (shown[key].rank > 0, key),
    )
    limit = MOST_STARTED if len(extended) < _MOST_FOLLOWED else _FEW
    if len(fresh) <= limit:
        return {key: shown[key] for key in fresh}
    # Choose some that stay the same as the window moves, and some that will be the last to be fixed.
    last_shown = {key: position for position, later in enumerate(every) for key in later}
    lasting = sorted(fresh, key=lambda key: -last_shown[key])[: min(_LASTING, limit)]
    chosen = list(dict.fromkeys([*fresh[: limit - len(lasting)], *lasting]))
    return {key: shown[key] for key in chosen}


def with_uncovered_jobs(
    followed: dict[str, ShownCause], failed: Sequence[PlacedResult]
) -> dict[str, ShownCause]:
    """Add each failed shard that shows no followed cause to the first followed cause.

    Only a sample of the causes is followed, and the incident should still list every shard that failed.
    """
    covered = {result.job_id for shown in followed.values() for result in shown.results}
    uncovered = [result for result in failed if result.job_id not in covered]
    if not uncovered or not followed:
        return followed
    key = min(followed)
    return followed | {key: replace(followed[key], results=followed[key].results + uncovered)}


def _shown(
    failed: Sequence[PlacedResult], family_key: str, known: Mapping[str, Cause]
) -> dict[str, ShownCause]:
    shown: dict[str, ShownCause] = {}
    for result in failed:
        unsampled = {known[mark]: _UNSAMPLED_RANK for mark in result.other_causes.split() if mark in known}
        for cause, rank in (unsampled | {cause: rank for rank, cause in enumerate(result.causes)}).items():
            entry = shown.setdefault(
                cause_key(cause, family_key, result.failed_step), ShownCause(cause, rank, [])
            )
            if not entry.results or entry.results[-1] is not result:
                entry.results.append(result)
    return shown
