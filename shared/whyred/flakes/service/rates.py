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


class Rates:
    """Flakes in the same jobs share one reading of those jobs' results."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._results: dict[tuple[str, str | None], list[Result]] = {}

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
            results: list[Result] = [*timeline.query(descending=True, limit=limit)]
            if len(results) == limit and (shards := limit // len({each.run_id for each in results})) > 1:
                limit = min(_RUNS * shards, _MOST_RESULTS)
                results = [*timeline.query(descending=True, limit=limit)]
            if len(results) == limit:  # the oldest run may lack the very shard that failed
                results = [each for each in results if each.run_id != results[-1].run_id] or results
            self._results[family, branch] = results
        return self._results[family, branch]


def with_current_rates(flakes: Iterable[Flake], store: Store) -> list[Flake]:
    """Add the passes since each flake last failed. A green job does not rewrite the flakes' records."""
    rates = Rates(store)
    current = [(flake, rates.measured(flake, store.breakages(flake.key).query())) for flake in flakes]
    return [now if now.runs else stored for stored, now in current]
