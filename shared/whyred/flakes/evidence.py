"""Which sightings of a cause are evidence that it comes and goes, and how often it fails."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from whyred.category import Category
from whyred.flakes.changes import commit_range
from whyred.model.breakage import Breakage, Breakages, PlacedSighting
from whyred.model.family import Span
from whyred.model.flake import Flake, Sighting, Sign
from whyred.model.incident import Episode
from whyred.model.result import Cause, Outcome, Result
from whyred.model.run import Run

# A compiler or linter gives the same answer twice. If several people make one mistake, that is no flake.
CAN_VARY = (Category.TEST, Category.INFRA, Category.TIMEOUT, Category.DEPENDENCY, Category.UNKNOWN)
_STRONGEST_FIRST = list(Sign)
_MOST_SHOWN = 10
_MOST_JOBS = 20
_SHORTLY = timedelta(days=1)
_Z_95 = 1.96


def stronger(one: PlacedSighting | None, other: PlacedSighting) -> PlacedSighting:
    """Return the sighting that a run keeps, since it keeps only one of each cause."""
    if one is None or (one.job, one.sign) == (other.job, other.sign):
        return other
    return min(one, other, key=lambda sighting: (_STRONGEST_FIRST.index(sighting.sign), sighting.job.job_id))


def lone_sighting(span: Span, branch: str) -> PlacedSighting | None:
    """Return a sighting of the span's first failure, if the span lies between two passes."""
    good, cleared = span.last_good, span.cleared
    if good is None or cleared is None:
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
        came_with=commit_range(good.sha, span.first.sha) if good.sha != span.first.sha else None,
        went_with=commit_range(span.last.sha, cleared.sha) if span.last.sha != cleared.sha else None,
    )


def breakages_of(episodes: Iterable[Episode]) -> list[Breakage]:
    """Leave out a single failure that is over: it opened an incident, but may as well have been a flake."""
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
    """Return whether a run tested code that had the cause as an incident.

    That goes by its commit, however late it ran. It also goes by when it started, because a pull request
    is tested merged into the tip of its base.
    """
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


def pieces_of_evidence(
    sightings: Iterable[PlacedSighting], known: Sequence[Breakages]
) -> list[PlacedSighting]:
    """Return the sightings that are independent of each other and of any incident, oldest first."""
    unexplained = in_order(sighting for sighting in sightings if not is_explained(sighting, known))
    varying = [sighting for sighting in unexplained if sighting.cause.category in CAN_VARY]
    lone = {sighting.sha: sighting for sighting in reversed(varying) if sighting.sign is Sign.LONE}
    pieces = [sighting for sighting in unexplained if sighting.passed_again]
    pieces += [*lone.values(), *_on_unrelated_pulls([s for s in varying if s.sign is Sign.PULL])]
    return in_order(pieces)


def in_order(sightings: Iterable[PlacedSighting]) -> list[PlacedSighting]:
    return sorted(sightings, key=lambda sighting: (sighting.at, sighting.job.job_id))


def flaky_since(pieces: Sequence[Sighting], needed: int) -> datetime | None:
    """Return when there was enough evidence. Passing on the same commit counts for one and a half pieces."""
    weight = 0.0
    for piece in pieces:
        weight += 1.5 if piece.passed_again else 1
        if weight >= needed:
            return piece.at
    return None


def describe_flake(
    key: str,
    sightings: Sequence[PlacedSighting],
    known: Sequence[Breakages],
    *,
    needed: int,
    failures: int,
    runs: int,
) -> Flake:
    """`failures` and `runs` count its jobs' recent runs."""
    pieces = pieces_of_evidence(sightings, known)
    seen = [sighting for sighting in sightings if not is_explained(sighting, known)] or sightings
    flake = Flake(
        key=key,
        cause=max(seen, key=lambda sighting: (not sighting.fork, sighting.at)).cause,
        jobs=tuple(sorted({sighting.job.job for sighting in seen})[:_MOST_JOBS]),
        pieces=len(pieces),
        flaky_since=flaky_since(pieces, needed),
        can_quarantine=any(piece.passed_again and not piece.fork for piece in pieces),
        evidence=tuple(reversed(pieces[-_MOST_SHOWN:])),
        platforms=tuple(sorted({s.platform for s in seen})) if all(s.platform for s in seen) else (),
        pulls_hit=len({sighting.pull for sighting in seen if sighting.pull}),
        minutes_lost=round(sum(s.seconds for s in seen if s.sign is not Sign.RETRY) / 60, 1),
        last_seen_at=max(sighting.at for sighting in seen),
    )
    return with_rate(flake, failures, runs)


def with_rate(flake: Flake, failures: int, runs: int) -> Flake:
    low, high = wilson_interval(failures, runs)
    rates = {"rate": failures / runs if runs else 0, "rate_low": low, "rate_high": high}
    rounded = {name: round(rate, 4) for name, rate in rates.items()}
    return flake.model_copy(update={"failures": failures, "runs": runs, **rounded})


def failure_rate(cause: Cause, results: Iterable[Result], known: Sequence[Breakages]) -> tuple[int, int]:
    """Return how many attempts of runs showed the cause, and how many there were, whatever their jobs."""
    attempts: dict[tuple[int, int], bool] = {}
    for result in results:
        counts = result.outcome in (Outcome.PASSED, Outcome.FAILED) and not (result.bad_runner or result.fork)
        if counts and not was_broken(known, result.run_created_at, None, None):
            key = (result.run_id, result.attempt)
            shown = any(each.signature == cause.signature for each in (*result.causes, *result.recovered))
            attempts[key] = attempts.get(key, False) or shown
    return sum(attempts.values()), len(attempts)


def wilson_interval(failures: int, runs: int) -> tuple[float, float]:
    if not runs:
        return 0.0, 1.0
    centre = failures + _Z_95**2 / 2
    spread = _Z_95 * math.sqrt(failures * (runs - failures) / runs + _Z_95**2 / 4)
    return max(0.0, (centre - spread) / (runs + _Z_95**2)), min(1.0, (centre + spread) / (runs + _Z_95**2))


def others_hit(sightings: Iterable[PlacedSighting], run: Run, known: Sequence[Breakages]) -> int:
    """Return how many other authors' pull requests failed this way shortly before, for no known reason."""
    return len(
        {
            sighting.author
            for sighting in sightings
            if sighting.sign is Sign.PULL
            and sighting.cause.category in CAN_VARY
            and not (sighting.fork or sighting.inherited or is_explained(sighting, known))
            and run.pull is not None
            and sighting.author not in (None, run.pull.author)
            and timedelta(0) < run.created_at - sighting.run_created_at < _SHORTLY
        }
    )


def _on_unrelated_pulls(sightings: Sequence[PlacedSighting]) -> list[PlacedSighting]:
    """Return one sighting for each author who was hit once, provided that the job passed in between."""
    hits = Counter(sighting.pull for sighting in sightings)
    unrelated: list[PlacedSighting] = []
    for sighting in sightings:
        is_vague = sighting.cause.generic or not sighting.cause.signature
        is_consistent = hits[sighting.pull] > 1 or sighting.is_consistent
        is_same_author = sighting.author and any(sighting.author == earlier.author for earlier in unrelated)
        if is_vague or is_consistent or is_same_author:
            continue
        if not unrelated or (sighting.passed_before and sighting.passed_before > unrelated[-1].started_at):
            unrelated.append(sighting)
    return unrelated if len(unrelated) > 1 else []
