"""Which flakes cost most, and what is the history of one?"""

from collections.abc import Sequence
from datetime import datetime

from whyred.errors import BadInput
from whyred.flakes.quarantine.names import covers
from whyred.flakes.quarantine.silencing import in_force
from whyred.flakes.service.rates import with_current_rates
from whyred.model.flake import Flake, Quarantine, Sighting
from whyred.model.handling import FlakeRulings
from whyred.oncall.questions.names import Ambiguous, NothingNamed, choose, matching, typed
from whyred.oncall.questions.reader import Answer, Reader

MOST_FLAKES = 2000
MOST_SIGHTINGS = 200
MOST_MARKED = 200
_MOST_RECOUNTED = (
    100  # of one page; each rate takes a few reads, so the rest show theirs as of their last failure
)
MOST_QUARANTINES = 1000


class RankedFlake(Flake):
    name: str  # the test, or the job of a flake with no test
    quarantine_issue: int | None = None  # of a quarantine in force
    quarantine_url: str | None = None


class FlakeList(Answer):
    flakes: tuple[RankedFlake, ...]  # costliest first
    total: int
    marked: tuple[FlakeRulings, ...] = ()  # the tests that people have marked as flaky or not


class FlakeHistory(Answer):
    flake: RankedFlake
    sightings: tuple[Sighting, ...]  # newest first
    others: tuple[RankedFlake, ...]  # other ways in which the same test flakes


def ranked_flakes(
    reader: Reader, *, limit: int = 20, offset: int = 0, since: datetime | None = None
) -> FlakeList:
    """Rank the flakes by minutes lost, then pull requests hit, then failures."""
    if not 1 <= limit <= MOST_FLAKES or offset < 0:
        raise BadInput(f"A page holds 1 to {MOST_FLAKES} flakes, from an offset of 0 or more")
    flakes = [flake for flake in _costliest_first(reader) if since is None or flake.last_seen_at >= since]
    return FlakeList(
        repository=reader.repository,
        freshness=reader.freshness,
        flakes=tuple(_with_quarantines(reader, flakes[offset : offset + limit])),
        total=len(flakes),
        marked=tuple(each for each in reader.store.flake_rulings().query(limit=MOST_MARKED) if each.current),
    )


def flake_history(reader: Reader, text: str) -> FlakeHistory:
    """Find a flake by its key, the start of that, or part of the test's name or error."""
    flakes = _costliest_first(reader)
    found = _find(typed(text, "flake"), flakes)
    alike = [other for other in flakes if _name_of(other) == _name_of(found) and other is not found]
    flake, *others = _with_quarantines(reader, [found, *alike])
    sightings = reader.store.sightings(flake.key).query(descending=True, limit=MOST_SIGHTINGS)
    return FlakeHistory(
        repository=reader.repository,
        freshness=reader.freshness,
        flake=flake,
        sightings=tuple(sorted(sightings or flake.evidence, key=lambda each: each.at, reverse=True)),
        others=tuple(others),
    )


def known_flakes(reader: Reader) -> list[Flake]:
    """Read them all: they are stored by key, so any part of them could lack the costliest."""
    return [flake for flake in reader.store.flakes().query() if flake.is_flaky]


def quarantines_in_force(reader: Reader) -> list[Quarantine]:
    stored = reader.store.quarantines().query(descending=True, limit=MOST_QUARANTINES)
    return [quarantine for quarantine in stored if in_force(quarantine, reader.now)]


def _find(text: str, flakes: list[Flake]) -> Flake:
    if not flakes:
        raise NothingNamed("Nothing is known to be flaky")
    keyed = [flake for flake in flakes if flake.key == text]
    keyed = keyed or [flake for flake in flakes if len(text) >= 6 and flake.key.startswith(text.lower())]
    if len(keyed) > 1:
        raise Ambiguous(f"More than one flake begins with {text!r}", (flake.key for flake in keyed))
    if keyed:
        return keyed[0]
    # Reversed, so that a test's costliest flake stands for it.
    by_name = {_name_of(flake): flake for flake in reversed(flakes)}
    by_error = {
        f"{_name_of(flake)}: {flake.cause.message or flake.cause.line}": flake for flake in reversed(flakes)
    }
    is_an_error = not matching(text, by_name) and matching(text, by_error)
    return choose("flake", text, by_error if is_an_error else by_name)


def _costliest_first(reader: Reader) -> list[Flake]:
    return sorted(
        known_flakes(reader),
        key=lambda flake: (-flake.minutes_lost, -flake.pulls_hit, -flake.failures, flake.key),
    )


def _name_of(flake: Flake) -> str:
    return flake.cause.test or next(iter(flake.jobs), flake.key)


def _with_quarantines(reader: Reader, flakes: Sequence[Flake]) -> list[RankedFlake]:
    quarantines = quarantines_in_force(reader) if flakes else []
    current = [*with_current_rates(flakes[:_MOST_RECOUNTED], reader.store), *flakes[_MOST_RECOUNTED:]]
    return [_ranked(flake, quarantines) for flake in current]


def _ranked(flake: Flake, quarantines: Sequence[Quarantine]) -> RankedFlake:
    covering = next((quarantine for quarantine in quarantines if _silences(quarantine, flake)), None)
    return RankedFlake(
        **dict(flake),
        name=_name_of(flake),
        quarantine_issue=covering.issue if covering else None,
        quarantine_url=covering.url if covering else None,
    )


def _silences(quarantine: Quarantine, flake: Flake) -> bool:
    return any(
        covers(entry.test, flake.cause.test or "")
        and (not entry.signatures or flake.cause.signature in entry.signatures)
        for entry in quarantine.tests
    )
