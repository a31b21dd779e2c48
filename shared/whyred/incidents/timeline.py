"""Arranges a family's job results in commit order, with the shards of one attempt taken together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from whyred.hashing import short_hash
from whyred.incidents.families import Shard, family_key
from whyred.incidents.shards import NO_RULES, ShardRules, shards_among
from whyred.model.family import Point, ResultKey, RunPlace
from whyred.model.result import Outcome, PlacedResult

_RUNS_TO_JUDGE_SHARDS = 3


@dataclass(frozen=True)
class FamilyResult:
    """What a family's shards showed in one attempt."""

    point: Point
    results: tuple[PlacedResult, ...]
    failed: tuple[PlacedResult, ...]
    complete: bool  # every shard has a result
    retried: tuple[PlacedResult, ...] = ()  # failed in this run, and passed when run again
    shards_inferred: bool = False  # only their numbering suggests that the jobs are shards
    total_guessed: bool = False  # how many shards there are is taken from the runs before

    @property
    def is_green(self) -> bool:
        return self.complete and not self.failed


@dataclass(frozen=True)
class Series:
    """Results that follow one another. A family is one series, unless its jobs prove to be separate legs."""

    key: str
    name: str
    results: tuple[FamilyResult, ...]


def point_of(result: PlacedResult) -> Point:
    return Point(
        seq=result.seq,
        run_number=result.run_number,
        attempt=result.attempt,
        sha=result.sha,
        run_created_at=result.run_created_at,
        at=result.finished_at,
    )


def key_of(result: PlacedResult) -> ResultKey:
    numbers = (result.seq, result.run_number, result.attempt, result.job_id)
    return ResultKey(
        family_key=family_key(result.workflow_id, result.name),
        timeline_key="#".join(f"{number:015}" for number in numbers),
        job_id=result.job_id,
    )


def run_place_of(result: PlacedResult) -> RunPlace:
    return result.seq, result.run_number


def series_of(key: str, results: Iterable[PlacedResult], rules: ShardRules = NO_RULES) -> list[Series]:
    ordered = sorted(results, key=lambda result: (result.seq, result.run_number, result.attempt, result.name))
    if not ordered:
        return []
    shards = shards_among((result.name for result in ordered), rules, ordered[-1].workflow)
    runs = [[shards[result.name] for result in run] for _, run in groupby(ordered, run_place_of)]
    if _are_legs(runs):
        shards = {name: Shard(name) for name in shards}
    elif all(len({shard.family for shard in run}) == 1 for run in runs):
        return [_series(key, ordered, shards)]
    # They are legs, or a job's old name is back and runs beside its new one.
    apart = defaultdict(list)
    for result in ordered:
        apart[shards[result.name].family].append(result)
    return [_series(f"{key}-{short_hash(name, 6)}", own, shards) for name, own in sorted(apart.items())]


def family_key_of(series_key: str) -> str:
    return "-".join(series_key.split("-")[:2])


def _are_legs(runs: Sequence[Sequence[Shard]]) -> bool:
    """`(14, 16)` and `(15, 16)` look like shards until it is plain that there is no first or no last."""
    if not all(shard.doubtful for run in runs for shard in run):
        return False
    if any(len({shard.total for shard in run}) > 1 for run in runs):
        return True
    seen = {(shard.number or 0, shard.total or 0) for run in runs for shard in run}
    has_first = any(number <= 1 for number, _ in seen)
    has_last = any(number == total or (number == total - 1 and (0, total) in seen) for number, total in seen)
    return len(runs) >= _RUNS_TO_JUDGE_SHARDS and not (has_first and has_last)


def _series(key: str, results: Sequence[PlacedResult], shards: Mapping[str, Shard]) -> Series:
    found: list[FamilyResult] = []
    # The shards seen since each of the last runs with no failure. A failure may cancel the other shards.
    recent: list[set[int | None]] = [set()]
    for _, grouped in groupby(results, run_place_of):
        if not (run := [result for result in grouped if not result.excused]):
            continue
        shard = shards[run[0].name]
        recent[-1] |= {shards[result.name].number for result in run}
        total = 1 if shard.number is None else shard.total or max(result.shards for result in run)
        for each in _family_results(run, total or len(set().union(*recent) - {None})):
            found.append(each if total and not shard.inferred else _without_total(each, shard, total))
        if all(result.outcome is Outcome.PASSED for result in run):
            recent = [*recent[-_RUNS_TO_JUDGE_SHARDS:], set()]
    return Series(key, f"{results[-1].workflow} / {shards[results[-1].name].family}", tuple(found))


def _without_total(result: FamilyResult, shard: Shard, listed: int) -> FamilyResult:
    return replace(result, shards_inferred=shard.inferred, total_guessed=not listed)


def _family_results(run: Sequence[PlacedResult], shards: int) -> Iterator[FamilyResult]:
    """Yield a result for each attempt with a failure that still stands, or one green result."""
    final_attempt = {result.name: result.attempt for result in run}
    final = [result for result in run if result.attempt == final_attempt[result.name]]
    still_red = {result.name for result in final if result.outcome is Outcome.FAILED}
    passed = tuple(result for result in final if result.name not in still_red)
    failures = [result for result in run if result.outcome is Outcome.FAILED]
    retried = tuple(result for result in failures if result.name not in still_red)
    standing = [result for result in failures if result.name in still_red]
    if not standing:
        newest = max(passed, key=lambda result: (result.attempt, result.finished_at))
        yield FamilyResult(point_of(newest), passed, (), len(final_attempt) >= shards, retried)
        return
    earlier = [result for result in run if result.attempt < standing[0].attempt]
    if len(earlier) >= shards and all(result.outcome is Outcome.PASSED for result in earlier):
        # It passed on this commit before a re-run failed.
        yield FamilyResult(point_of(earlier[-1]), tuple(earlier), (), complete=True)
    for _, grouped in groupby(standing, lambda result: result.attempt):
        failed = tuple(grouped)
        first = min(failed, key=lambda result: result.finished_at)
        complete = len({result.name for result in (*failed, *passed)}) >= shards
        yield FamilyResult(point_of(first), (*failed, *passed), failed, complete, retried)
        retried = ()
