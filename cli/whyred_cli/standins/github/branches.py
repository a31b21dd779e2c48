"""Where a branch pointed at each moment, from pushes that arrive late, twice or not at all."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from whyred_cli.recording import Delivery
from whyred_cli.standins.github.graph import Graph
from whyred_cli.standins.server import Json


@dataclass(eq=False)
class Push:
    at: datetime
    before: str | None  # None: it created the branch
    after: str | None  # None: it deleted the branch
    forced: bool
    payload: Json
    place: tuple[int, int] = (0, 0)  # which unbroken chain of pushes, and where in it


@dataclass(frozen=True)
class _Sighting:
    at: datetime
    sha: str | None
    place: tuple[int, int] | None
    forced: bool = False


def read_pushes(deliveries: Iterable[Delivery]) -> dict[str, list[Push]]:
    """Return each branch's pushes, in the order in which they were made."""
    by_branch: dict[str, dict[str, Push]] = {}
    for delivery in deliveries:
        payload = delivery.payload
        if delivery.event == "push" and str(payload.get("ref")).startswith("refs/heads/"):
            before, after = _sha(payload.get("before")), _sha(payload.get("after"))
            push = Push(delivery.at, before, after, bool(payload.get("forced")), payload)
            pushes = by_branch.setdefault(payload["ref"].removeprefix("refs/heads/"), {})
            pushes.setdefault(f"{delivery.guid} {before} {after}", push)
    return {branch: _chained(list(pushes.values())) for branch, pushes in by_branch.items()}


class SimulatedBranch:
    def __init__(self, pushes: list[Push], runs: list[tuple[datetime, str]], graph: Graph) -> None:
        places: dict[str | None, tuple[int, int]] = {}
        for push in pushes:
            places.setdefault(push.before, (push.place[0], push.place[1] - 1))
            places.setdefault(push.after, push.place)
        sightings = [_Sighting(push.at, push.after, push.place, push.forced) for push in pushes]
        sightings += [_Sighting(at, sha, places.get(sha)) for at, sha in runs]
        self._heads: list[_Sighting] = []
        for sighting in sorted(sightings, key=lambda each: each.at):
            if not self._heads or _is_further(sighting, self._heads[-1], graph):
                self._heads.append(sighting)

    def head(self, now: datetime) -> str | None:
        count = bisect_right(self._heads, now, key=lambda head: head.at)
        return self._heads[count - 1].sha if count else None


def _is_further(new: _Sighting, head: _Sighting, graph: Graph) -> bool:
    if new.place and head.place and new.place[0] == head.place[0]:
        return new.place > head.place
    if new.sha is None or head.sha is None:
        return True
    if graph.is_ancestor(new.sha, head.sha):
        return new.forced and new.place is not None and new.place > (head.place or (-1, 0))
    if new.place and head.place and not graph.is_ancestor(head.sha, new.sha):
        return new.place > head.place
    return True


def _sha(value: object) -> str | None:
    return value if isinstance(value, str) and value.strip("0") else None


def _chained(pushes: list[Push]) -> list[Push]:
    """Order pushes by `before` and `after`. A reset can revisit a commit, so this finds an Euler path."""
    leaving: dict[str | None, list[Push]] = {}
    for push in reversed(pushes):
        leaving.setdefault(push.before, []).append(push)
    arrivals = Counter(push.after for push in pushes)
    starts = [push.before for push in pushes if len(leaving[push.before]) > arrivals[push.before]]
    ordered: list[Push] = []
    for chain, start in enumerate([*starts, *(push.before for push in pushes)]):
        trail = [leaving[start].pop()] if leaving[start] else []
        backwards = []
        while trail:
            if onward := leaving.get(trail[-1].after):
                trail.append(onward.pop())
            else:
                backwards.append(trail.pop())
        for position, push in enumerate(reversed(backwards)):
            push.place = chain, position
            ordered.append(push)
    return ordered
