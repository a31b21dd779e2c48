"""Decides whether a cause is a flake, from its sightings, its incidents and what a person said."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from whyred.flakes.changes import Change, explains_coming_and_going
from whyred.flakes.evidence import (
    CAN_VARY,
    describe_flake,
    flaky_since,
    in_order,
    is_explained,
    pieces_of_evidence,
)
from whyred.model.breakage import Breakage, Breakages, PlacedSighting
from whyred.model.family import Span
from whyred.model.flake import Flake, Sign
from whyred.model.handling import FlakeRuling
from whyred.model.result import Cause


@dataclass(frozen=True)
class CauseHistory:
    key: str
    cause: Cause | None = None  # None: nothing is known of it
    sightings: Sequence[PlacedSighting] = ()
    breakages: Sequence[Breakages] = ()
    changes: Mapping[str, Change] = field(default_factory=dict)  # for the sightings' ranges, where known
    ruling: FlakeRuling | None = None
    flake: Flake | None = None  # as it was last recorded
    spans: Sequence[Span] = ()  # on the branch that is being asked about


@dataclass(frozen=True)
class FlakeStanding:
    """Only `listed_since` owes anything to forks, whose logs strangers write."""

    pieces: Sequence[PlacedSighting] = ()  # oldest first
    real_breakages: Sequence[Breakages] = ()  # without the incidents that were the flake itself
    suspected_since: datetime | None = None  # it has come and gone at least once
    flaky_since: datetime | None = None  # it is known to come and go, so only more than chance is an incident
    excuses_since: datetime | None = None  # there is enough evidence to tell a pull request so
    listed_since: datetime | None = None  # it is shown as a flake, though it may excuse nothing yet


def weigh(history: CauseHistory, needed: int) -> FlakeStanding:
    if history.ruling and not history.ruling.flaky:
        return FlakeStanding(real_breakages=history.breakages)
    sightings = _without_commits_to_blame(history)
    trusted = [sighting for sighting in sightings if not sighting.fork]
    pieces, real = pieces_of_evidence(trusted, history.breakages), history.breakages
    varies_since = _earliest(*_shown_to_vary(pieces))
    incidents = dict(_incidents_that_went_away(trusted, history.breakages))
    occurrences = in_order([*pieces, *incidents.values()])
    if incidents and flaky_since([each for each in occurrences if each.sign is not Sign.PULL], needed):
        pieces, real = occurrences, [_without(known, incidents) for known in history.breakages]
    since = _earliest(flaky_since(pieces, needed), _ruled_flaky_since(history))
    with_forks = flaky_since(pieces_of_evidence(sightings, real), needed) if pieces else None
    return FlakeStanding(
        pieces=pieces,
        real_breakages=real,
        suspected_since=_earliest(
            since, *(each.at for each in occurrences), *_passes_after_pulls(trusted, history)
        ),
        flaky_since=_earliest(since, varies_since),
        excuses_since=since,
        listed_since=since or with_forks,
    )


def flake_of(history: CauseHistory, standing: FlakeStanding, needed: int) -> Flake | None:
    """Return the cause's record without its rate, or None if it is no flake."""
    if standing.listed_since is None or history.cause is None:
        return None
    if sightings := _without_commits_to_blame(history):
        real = standing.real_breakages
        flake = describe_flake(history.key, sightings, real, needed=needed, failures=0, runs=0)
    else:  # there is only a person's word
        flake = Flake(
            key=history.key, cause=history.cause, jobs=(), pieces=0, last_seen_at=standing.listed_since
        )
    is_trusted = standing.excuses_since is not None
    return flake.model_copy(
        update={
            "flaky_since": standing.listed_since,
            "needs_forks": not is_trusted,
            "can_quarantine": flake.can_quarantine and is_trusted,
            "marked_by": history.ruling and history.ruling.by,
        }
    )


def _without_commits_to_blame(history: CauseHistory) -> list[PlacedSighting]:
    """A failure that a related change brought, or a revert took away, was a real one, however short."""

    def is_real(sighting: PlacedSighting) -> bool:
        before, after = (history.changes.get(each or "") for each in (sighting.came_with, sighting.went_with))
        return explains_coming_and_going(before, after, sighting.cause)

    return [sighting for sighting in history.sightings if not is_real(sighting)]


def _incidents_that_went_away(
    sightings: Sequence[PlacedSighting], breakages: Sequence[Breakages]
) -> Iterator[tuple[Breakage, PlacedSighting]]:
    """Yield each incident that came and went with no commit to blame, and the sighting that shows it."""
    on_branches = [
        each
        for each in in_order(sightings)
        if each.pull is None and each.sign in (Sign.LONE, Sign.RERUN) and each.cause.category in CAN_VARY
    ]
    for known in breakages:
        for breakage in (each for each in known.breakages if each.fixed):
            only = [Breakages(branch=known.branch, breakages=(breakage,))]
            at_start = (s for s in on_branches if (s.branch, s.seq) == (known.branch, breakage.first_bad.seq))
            if first := next((each for each in at_start if is_explained(each, only)), None):
                yield breakage, first


def _shown_to_vary(pieces: Sequence[PlacedSighting]) -> Iterator[datetime]:
    """Yield when a test passed on the same commit, or came and went once more."""
    return (each.at for count, each in enumerate(pieces) if each.cause.test and (count or each.passed_again))


def _passes_after_pulls(sightings: Sequence[PlacedSighting], history: CauseHistory) -> Iterator[datetime]:
    """Yield when the branch passed between a test's failure on an unrelated pull request and its own."""
    failed_at = [
        each.at
        for each in sightings
        if each.sign is Sign.PULL
        and each.cause.test
        and each.came_with in history.changes
        and not (each.is_consistent or is_explained(each, history.breakages))
    ]
    passes = (span.last_good.run_created_at for span in history.spans if span.last_good)
    return (passed_at for passed_at in passes if failed_at and min(failed_at) < passed_at)


def _without(known: Breakages, incidents: Mapping[Breakage, PlacedSighting]) -> Breakages:
    return Breakages(branch=known.branch, breakages=tuple(b for b in known.breakages if b not in incidents))


def _ruled_flaky_since(history: CauseHistory) -> datetime | None:
    """The ruling reaches back to the start of the incident that was open when it was made."""
    if history.ruling is None:
        return None
    at = history.ruling.at
    starts = [
        breakage.first_bad.run_created_at
        for known in history.breakages
        for breakage in known.breakages
        if breakage.ended_at is None or breakage.ended_at > at
    ]
    # That incident is then withdrawn, and only the record remembers when it began.
    remembered = history.flake.flaky_since if history.flake and history.flake.marked_by else None
    return _earliest(at, remembered, *starts)


def _earliest(*times: datetime | None) -> datetime | None:
    return min(filter(None, times), default=None)
