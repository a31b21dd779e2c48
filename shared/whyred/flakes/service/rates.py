"""Counts how often flakes fail, from their jobs' newest results."""

from collections.abc import Iterable, Sequence

from whyred.flakes.evidence import failure_rate, with_rate
from whyred.model.breakage import Breakages
from whyred.model.flake import Flake
from whyred.model.result import Result
from whyred.store.partitions import Store

_MOST_FAMILIES = 3
_RUNS = 100  # of a family on its branch, and as many on pull requests
_MOST_RESULTS = 600  # read to find those runs, if the family has shards
_MANY_PIECES = 10  # of evidence


class Rates:
    """Flakes in the same jobs share one reading of those jobs' results."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._results: dict[tuple[str, str | None], list[Result]] = {}

    def updated(self, flake: Flake, stored: Flake | None, known: Sequence[Breakages]) -> Flake:
        """Return the flake with its rate, which is measured only if the stored one will not do."""
        if stored and _rate_still_holds(stored, flake):
            return with_rate(flake, stored.failures, stored.runs)
        return self.measured(flake, known)

    def measured(self, flake: Flake, known: Sequence[Breakages]) -> Flake:
        """Return the flake with its rate. Runs during its incidents count only if those were the flake."""
        own = {sighting.sha for sighting in flake.evidence}
        breakages = [
            Breakages(
                branch=on.branch, breakages=tuple(b for b in on.breakages if b.first_bad.sha not in own)
            )
            for on in known
        ]
        places = list(dict.fromkeys((each.family_key, each.branch) for each in flake.evidence))
        timelines = {(family, on) for family, branch in places[:_MOST_FAMILIES] for on in (branch, None)}
        results = (result for timeline in timelines for result in self._recent(*timeline))
        return with_rate(flake, *failure_rate(flake.cause, results, breakages))

    def _recent(self, family: str, branch: str | None) -> list[Result]:
        """Without a branch, return the results on pull requests."""
        if (family, branch) not in self._results:
            timeline = self._store.timeline(branch, family) if branch else self._store.pull_timeline(family)
            limit = _RUNS
            found: dict[str, Result] = {**timeline.items(descending=True, limit=limit)}
            if len(found) == limit and (shards := limit // len({r.run_id for r in found.values()})) > 1:
                limit = min(_RUNS * shards, _MOST_RESULTS)
                found |= timeline.items(last=min(found), descending=True, limit=limit - _RUNS + 1)
            results = list(found.values())
            if len(results) >= limit:  # the oldest run may lack the very shard that failed
                results = [each for each in results if each.run_id != results[-1].run_id] or results
            self._results[family, branch] = results
        return self._results[family, branch]


def _rate_still_holds(stored: Flake, flake: Flake) -> bool:
    """One more failure hardly moves a rate that rests on many, so such a rate is measured once an hour."""
    if _evidence_of(stored) == _evidence_of(flake):
        return True
    hours = {each.last_seen_at.replace(minute=0, second=0, microsecond=0) for each in (stored, flake)}
    return len(hours) == 1 and flake.pieces >= stored.pieces >= _MANY_PIECES


def _evidence_of(flake: Flake) -> str:
    return flake.model_dump_json(exclude={"failures", "runs", "rate", "rate_low", "rate_high"})


def with_current_rates(flakes: Iterable[Flake], store: Store) -> list[Flake]:
    """Add the passes since each flake last failed. A green job does not rewrite the flakes' records."""
    rates = Rates(store)
    current = [(flake, rates.measured(flake, store.breakages(flake.key).query())) for flake in flakes]
    return [now if now.runs else stored for stored, now in current]
