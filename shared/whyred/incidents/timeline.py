"""A family's results, arranged into one reading for each attempt that counts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from whyred.hashing import short_hash
from whyred.incidents.families import shard_of
from whyred.model.family import Point
from whyred.model.result import Outcome, PlacedResult

_RUNS_TO_JUDGE_SHARDS = 3


@dataclass(frozen=True)
class Reading:
    """What a family's shards showed in one attempt."""

    point: Point
    results: tuple[PlacedResult, ...]
    failed: tuple[PlacedResult, ...]
    complete: bool  # every shard has a result
    retried: tuple[PlacedResult, ...] = ()  # failed in this run, and passed when run again

    @property
    def is_green(self) -> bool:
        return self.complete and not self.failed


@dataclass(frozen=True)
class Lane:
    """Results that follow one another. A family is one lane, unless its jobs prove to be separate legs."""

    key: str
    name: str
    readings: tuple[Reading, ...]


def point_of(result: PlacedResult) -> Point:
    return Point(
        seq=result.seq,
        run_number=result.run_number,
        attempt=result.attempt,
        sha=result.sha,
        run_created_at=result.run_created_at,
        at=result.finished_at,
    )


def lanes_of(family_key: str, results: Iterable[PlacedResult]) -> list[Lane]:
    ordered = sorted(results, key=lambda result: (result.seq, result.run_number, result.attempt, result.name))
    runs = [list(run) for _, run in groupby(ordered, _run_of)]
    if _are_legs(runs):
        names = [result.name for result in ordered]
    elif any(len({shard_of(result.name).family for result in run}) > 1 for run in runs):
        names = [shard_of(result.name).family for result in ordered]  # an old name is back, beside the new
    else:
        return [_lane(family_key, shard_of(ordered[-1].name).family, ordered, sharded=True)] if runs else []
    apart = defaultdict(list)
    for name, result in zip(names, ordered, strict=True):
        apart[name].append(result)
    return [
        _lane(f"{family_key}-{short_hash(name, 6)}", name, own, name != own[0].name)
        for name, own in sorted(apart.items())
    ]


def _run_of(result: PlacedResult) -> tuple[int, int]:
    return result.seq, result.run_number


def _are_legs(runs: Sequence[Sequence[PlacedResult]]) -> bool:
    """`(14, 16)` and `(15, 16)` look like shards until it is plain that there is no first or no last."""
    shards = [[shard_of(result.name) for result in run] for run in runs]
    if not shards or not all(shard.doubtful for run in shards for shard in run):
        return False
    if any(len({shard.total for shard in run}) > 1 for run in shards):
        return True
    seen = {(shard.number or 0, shard.total or 0) for run in shards for shard in run}
    has_first = any(number <= 1 for number, _ in seen)
    has_last = any(number == total or (number == total - 1 and (0, total) in seen) for number, total in seen)
    return len(runs) >= _RUNS_TO_JUDGE_SHARDS and not (has_first and has_last)


def _lane(key: str, name: str, results: Sequence[PlacedResult], sharded: bool) -> Lane:
    readings: list[Reading] = []
    numbers: list[set[int | None]] = []
    for _, grouped in groupby(results, _run_of):
        run = [result for result in grouped if not result.excused]
        if not run:
            continue
        shards = [shard_of(result.name) for result in run]
        numbers.append({shard.number for shard in shards})
        # Where neither names nor a listing give the total, the runs before tell how many shards there are.
        total = shards[0].total or max(result.shards for result in run)
        expected = total or len(set().union(*numbers[-1 - _RUNS_TO_JUDGE_SHARDS :]) - {None})
        is_sharded = sharded and shards[0].number is not None
        readings += _readings(run, expected if is_sharded else 1)
    return Lane(key, f"{results[-1].workflow} / {name}", tuple(readings))


def _readings(run: Sequence[PlacedResult], shards: int) -> Iterator[Reading]:
    final_attempt = {result.name: result.attempt for result in run}
    final = [result for result in run if result.attempt == final_attempt[result.name]]
    still_red = {result.name for result in final if result.outcome is Outcome.FAILED}
    passed = tuple(result for result in final if result.name not in still_red)
    failures = [result for result in run if result.outcome is Outcome.FAILED]
    retried = tuple(result for result in failures if result.name not in still_red)
    standing = [result for result in failures if result.name in still_red]
    if not standing:
        newest = max(passed, key=lambda result: (result.attempt, result.finished_at))
        yield Reading(point_of(newest), passed, (), len(final_attempt) >= shards, retried)
    elif len(earlier := [result for result in run if result.attempt < standing[0].attempt]) >= shards and all(
        result.outcome is Outcome.PASSED for result in earlier
    ):  # it passed on this commit before a re-run failed
        yield Reading(point_of(earlier[-1]), tuple(earlier), (), complete=True)
    for _, grouped in groupby(standing, lambda result: result.attempt):
        failed = tuple(grouped)
        first = min(failed, key=lambda result: result.finished_at)
        complete = len({result.name for result in (*failed, *passed)}) >= shards
        yield Reading(point_of(first), (*failed, *passed), failed, complete, retried)
        retried = ()
