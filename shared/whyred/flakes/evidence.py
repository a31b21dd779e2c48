"""Weighs the evidence that a cause comes and goes."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from whyred.category import Category
from whyred.incidents.families import shard_of
from whyred.model.breakage import Breakage, Breakages, PlacedSighting
from whyred.model.family import Span
from whyred.model.flake import Flake, Sign
from whyred.model.incident import Episode
from whyred.model.result import Cause, Result
from whyred.model.run import Run

# A compiler or linter gives the same answer twice. That several people made one mistake is no flake.
_CAN_VARY = (Category.TEST, Category.INFRA, Category.TIMEOUT, Category.DEPENDENCY, Category.UNKNOWN)
_PASSED_AGAIN = (Sign.RERUN, Sign.RETRY)
_STRONGEST_FIRST = list(Sign)
_MOST_SHOWN = 10
_MOST_JOBS = 20
_SHORTLY = timedelta(days=1)
_Z_95 = 1.96


def stronger(one: PlacedSighting | None, other: PlacedSighting) -> PlacedSighting:
    """A run gives one piece at most."""
    if one is None or (one.job, one.sign) == (other.job, other.sign):
        return other
    return min(one, other, key=lambda sighting: (_STRONGEST_FIRST.index(sighting.sign), sighting.job.job_id))


def lone_sighting(span: Span, branch: str) -> PlacedSighting | None:
    if span.count > 1 or span.last_good is None or span.cleared is None:
        return None
    return PlacedSighting(
        sign=Sign.LONE,
        cause=span.cause,
        job=span.sample,
        family_key=span.family_key,
        at=span.first.at,
        sha=span.first.sha,
        platform=span.platform,
        seconds=span.seconds,
        branch=branch,
        seq=span.first.seq,
        run_created_at=span.first.run_created_at,
    )


def breakages_of(episodes: Iterable[Episode]) -> list[Breakage]:
    """A nightly that failed once opened an incident, yet it may as well have been a flake."""
    return [
        Breakage(
            first_bad=episode.first_bad,
            last_good=episode.last_good,
            fixed=episode.fixed,
            ended_at=episode.ended_at,
        )
        for episode in episodes
        if episode.failures > 1 or episode.ending is None
    ]


def is_explained(sighting: PlacedSighting, known: Iterable[Breakages]) -> bool:
    return was_broken(known, sighting.run_created_at, sighting.branch, sighting.seq)


def was_broken(known: Iterable[Breakages], started: datetime, branch: str | None, seq: int | None) -> bool:
    """By commit, however late it ran; and by time, since a pull request is tested merged into the tip."""
    for on_branch in known:
        for breakage in on_branch.breakages:
            first, fixed = breakage.first_bad, breakage.fixed
            over_at = fixed.run_created_at if fixed else breakage.ended_at
            # What broke from outside, with no commit, may have done so at any time since the last pass.
            good = breakage.last_good
            begun = min(good.at, first.run_created_at) if good else first.run_created_at
            if begun <= started and (over_at is None or started < over_at):
                return True
            is_past_start = on_branch.branch == branch and seq is not None and first.seq <= seq
            if is_past_start and ((seq or 0) < fixed.seq if fixed else over_at is None):
                return True
    return False


def failure_rate(cause: Cause, results: Iterable[Result], known: Sequence[Breakages]) -> tuple[int, int]:
    """Failures and tries. A try is one family in one attempt, since a test runs in one of its shards."""
    tries: dict[tuple[int, int, str], bool] = {}
    for result in results:
        if not was_broken(known, result.run_created_at, None, None):
            key = (result.run_id, result.attempt, shard_of(result.name).family)
            shown = any(each.signature == cause.signature for each in (*result.causes, *result.recovered))
            tries[key] = tries.get(key, False) or shown
    return sum(tries.values()), len(tries)


def pieces_of_evidence(
    sightings: Iterable[PlacedSighting], known: Sequence[Breakages]
) -> list[PlacedSighting]:
    """Oldest first."""
    unexplained = sorted(
        (s for s in sightings if not is_explained(s, known)), key=lambda s: (s.at, s.job.job_id)
    )
    varying = [sighting for sighting in unexplained if sighting.cause.category in _CAN_VARY]
    lone = {sighting.sha: sighting for sighting in reversed(varying) if sighting.sign is Sign.LONE}
    pieces = [sighting for sighting in unexplained if sighting.sign in _PASSED_AGAIN]
    pieces += [*lone.values(), *_on_unrelated_pulls([s for s in varying if s.sign is Sign.PULL])]
    return sorted(pieces, key=lambda sighting: (sighting.at, sighting.job.job_id))


def flaky_since(pieces: Sequence[PlacedSighting], needed: int) -> datetime | None:
    return pieces[needed - 1].at if len(pieces) >= needed else None


def describe_flake(
    key: str,
    sightings: Sequence[PlacedSighting],
    known: Sequence[Breakages],
    *,
    needed: int,
    failures: int,
    runs: int,
) -> Flake:
    """`failures` and `runs` count its jobs' recent results."""
    pieces = pieces_of_evidence(sightings, known)
    seen = [sighting for sighting in sightings if not is_explained(sighting, known)]
    newest = max(seen, key=lambda sighting: sighting.at)
    low, high = wilson_interval(failures, runs)
    return Flake(
        key=key,
        cause=newest.cause,
        jobs=tuple(sorted({sighting.job.job for sighting in seen})[:_MOST_JOBS]),
        pieces=len(pieces),
        flaky_since=flaky_since(pieces, needed),
        can_quarantine=any(piece.sign in _PASSED_AGAIN and not piece.fork for piece in pieces),
        evidence=tuple(reversed(pieces[-_MOST_SHOWN:])),
        platforms=tuple(sorted({sighting.platform for sighting in seen}))
        if all(s.platform for s in seen)
        else (),
        failures=failures,
        runs=runs,
        rate=round(failures / runs, 4) if runs else 0,
        rate_low=round(low, 4),
        rate_high=round(high, 4),
        pulls_hit=len({sighting.pull for sighting in seen if sighting.pull}),
        minutes_lost=round(sum(s.seconds for s in seen if s.sign is not Sign.RETRY) / 60, 1),
        last_seen_at=newest.at,
    )


def others_hit(sightings: Iterable[PlacedSighting], run: Run, known: Sequence[Breakages]) -> int:
    """How many other authors' pull requests failed this way shortly before, with no known reason."""
    return len(
        {
            sighting.author
            for sighting in sightings
            if sighting.sign is Sign.PULL
            and sighting.cause.category in _CAN_VARY
            and not (sighting.inherited or is_explained(sighting, known))
            and run.pull is not None
            and sighting.author not in (None, run.pull.author)
            and timedelta(0) < run.created_at - sighting.run_created_at < _SHORTLY
        }
    )


def wilson_interval(failures: int, runs: int) -> tuple[float, float]:
    if not runs:
        return 0.0, 1.0
    centre = failures + _Z_95**2 / 2
    spread = _Z_95 * math.sqrt(failures * (runs - failures) / runs + _Z_95**2 / 4)
    return max(0.0, (centre - spread) / (runs + _Z_95**2)), min(1.0, (centre + spread) / (runs + _Z_95**2))


def _on_unrelated_pulls(sightings: Sequence[PlacedSighting]) -> list[PlacedSighting]:
    """Different authors, each hit once. Unless the job passes between them or on their base, it is broken."""
    hits = Counter(sighting.pull for sighting in sightings)
    unrelated: list[PlacedSighting] = []
    for sighting in sightings:
        if (
            hits[sighting.pull] > 1
            or sighting.repeated
            or sighting.wide
            or sighting.inherited
            or sighting.cause.generic
            or not sighting.cause.signature
        ):
            continue
        if sighting.author and any(sighting.author == earlier.author for earlier in unrelated):
            continue
        passed_since = unrelated and sighting.passed_before and sighting.passed_before > unrelated[-1].at
        # A package can be withdrawn with no commit, so an earlier pass on the base says nothing of it.
        base_passed = sighting.base_passed and sighting.cause.category is not Category.DEPENDENCY
        if not unrelated or passed_since or base_passed:
            unrelated.append(sighting)
    return unrelated if len(unrelated) > 1 else []
