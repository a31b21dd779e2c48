"""Which flakes cost most, and what is the history of one?"""

from collections.abc import Sequence
from datetime import datetime

from whyred.errors import BadInput
from whyred.flakes.quarantine.names import covers
from whyred.flakes.quarantine.silencing import in_force
from whyred.model.flake import Flake, Quarantine, Sighting
from whyred.oncall.questions.names import Ambiguous, NothingNamed, choose, matching, typed
from whyred.oncall.questions.reader import Answer, Reader

MOST_FLAKES = 2000
MOST_SIGHTINGS = 200
MOST_QUARANTINES = 1000


class RankedFlake(Flake):
    name: str  # the test, or the job of a flake with no test
    quarantine_issue: int | None = None  # of a quarantine in force
    quarantine_url: str | None = None


class FlakeList(Answer):
    flakes: tuple[RankedFlake, ...]  # costliest first
    total: int


class FlakeHistory(Answer):
    flake: RankedFlake
    sightings: tuple[Sighting, ...]  # newest first
    others: tuple[RankedFlake, ...]  # other ways in which the same test flakes


def ranked_flakes(
    reader: Reader, *, limit: int = 20, offset: int = 0, since: datetime | None = None
) -> FlakeList:
    """By minutes lost, then pull requests hit, then failures."""
    if not 1 <= limit <= MOST_FLAKES or offset < 0:
        raise BadInput(f"A page holds 1 to {MOST_FLAKES} flakes, from an offset of 0 or more")
    flakes = [flake for flake in _all_ranked(reader) if since is None or flake.last_seen_at >= since]
    return FlakeList(
        repository=reader.repository,
        freshness=reader.freshness,
        flakes=tuple(flakes[offset : offset + limit]),
        total=len(flakes),
    )


def flake_history(reader: Reader, text: str) -> FlakeHistory:
    """By key, the start of one, or part of the test's name or error."""
    flakes = _all_ranked(reader)
    flake = _find(typed(text, "flake"), flakes)
    sightings = reader.store.sightings(flake.key).query(descending=True, limit=MOST_SIGHTINGS)
    return FlakeHistory(
        repository=reader.repository,
        freshness=reader.freshness,
        flake=flake,
        sightings=tuple(sorted(sightings or flake.evidence, key=lambda each: each.at, reverse=True)),
        others=tuple(other for other in flakes if other.name == flake.name and other is not flake),
    )


def quarantines_in_force(reader: Reader) -> list[Quarantine]:
    stored = reader.store.quarantines().query(descending=True, limit=MOST_QUARANTINES)
    return [quarantine for quarantine in stored if in_force(quarantine, reader.now)]


def _find(text: str, flakes: list[RankedFlake]) -> RankedFlake:
    if not flakes:
        raise NothingNamed("Nothing is known to be flaky")
    keyed = [flake for flake in flakes if flake.key == text]
    keyed = keyed or [flake for flake in flakes if len(text) >= 6 and flake.key.startswith(text.lower())]
    if len(keyed) > 1:
        raise Ambiguous(f"More than one flake begins with {text!r}", (flake.key for flake in keyed))
    if keyed:
        return keyed[0]
    # Reversed, so that a test's costliest flake stands for it.
    by_name = {flake.name: flake for flake in reversed(flakes)}
    by_error = {
        f"{flake.name}: {flake.cause.message or flake.cause.line}": flake for flake in reversed(flakes)
    }
    is_an_error = not matching(text, by_name) and matching(text, by_error)
    return choose("flake", text, by_error if is_an_error else by_name)


def _all_ranked(reader: Reader) -> list[RankedFlake]:
    flakes = [flake for flake in reader.store.flakes().query(limit=MOST_FLAKES) if flake.is_flaky]
    flakes.sort(key=lambda flake: (-flake.minutes_lost, -flake.pulls_hit, -flake.failures, flake.key))
    quarantines = quarantines_in_force(reader) if flakes else []
    return [_ranked(flake, quarantines) for flake in flakes]


def _ranked(flake: Flake, quarantines: Sequence[Quarantine]) -> RankedFlake:
    covering = next((quarantine for quarantine in quarantines if _silences(quarantine, flake)), None)
    return RankedFlake(
        **dict(flake),
        name=flake.cause.test or next(iter(flake.jobs), flake.key),
        quarantine_issue=covering.issue if covering else None,
        quarantine_url=covering.url if covering else None,
    )


def _silences(quarantine: Quarantine, flake: Flake) -> bool:
    return any(
        covers(entry.test, flake.cause.test or "")
        and (not entry.signatures or flake.cause.signature in entry.signatures)
        for entry in quarantine.tests
    )
