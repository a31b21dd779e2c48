"""Keeps each cause's sightings, incidents and flake record.

Every scope writes them. So recording a sighting twice changes nothing, and a flake's record is always
derived afresh from the rest.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from whyred.config.schema import Config
from whyred.flakes.evidence import CAN_VARY, breakages_of, is_explained, lone_sighting
from whyred.flakes.service.changes import ChangeReader
from whyred.flakes.service.rates import Rates
from whyred.flakes.service.sightings import RunSightings, record_sighting, retract_sighting
from whyred.flakes.standing import CauseHistory, FlakeStanding, flake_of, weigh
from whyred.messages.notices import FlakeChanged
from whyred.messages.outbox import Outbox
from whyred.model.breakage import Breakages, PlacedSighting
from whyred.model.family import Point, Span
from whyred.model.flake import Flake, Sign
from whyred.model.handling import FlakeRuling
from whyred.model.incident import Episode
from whyred.model.result import Cause
from whyred.ports.forge import Forge
from whyred.store.partitions import Store
from whyred.verdicts.service.pull_reviews import request_pull_reviews, review_pulls_stacked_on
from whyred.verdicts.service.runs import RunFacts

MOST_SIGHTINGS = 100
_MOST_BREAKAGES = 30  # on one branch
_MOST_RANGES = 20
_MOST_FLAKES = 50  # read to tell whether a workflow has many


class FlakeRecords:
    """Make one for each invocation: it reads a cause's sightings and incidents once."""

    def __init__(self, store: Store, config: Config, forge: Forge | None, outbox: Outbox) -> None:
        self._store, self._config, self._outbox = store, config, outbox
        self.changes, self._rates = ChangeReader(store, forge), Rates(store)
        self._flakes: dict[str, Flake | None] = {}
        self._sightings: dict[str, list[PlacedSighting]] = {}
        self._breakages: dict[str, dict[str, Breakages]] = {}
        self._causes: dict[str, Cause] = {}
        self._spans: dict[str, Sequence[Span]] = {}

    def load(self, keys: Iterable[str]) -> None:
        """Read many causes' flake records in one call, ahead of the questions about each."""
        unread = [key for key in keys if key not in self._flakes]
        self._flakes |= dict.fromkeys(unread) | self._store.flakes().get_many(unread)

    def flake(self, key: str) -> Flake | None:
        self.load([key])
        return self._flakes[key]

    def sightings(self, key: str) -> list[PlacedSighting]:
        """Return the newest, newest first."""
        if key not in self._sightings:
            self._sightings[key] = self._store.sightings(key).query(descending=True, limit=MOST_SIGHTINGS)
        return self._sightings[key]

    def breakages(self, key: str) -> list[Breakages]:
        return list(self._breakages_by_branch(key).values())

    def standing(self, key: str, spans: Sequence[Span] = ()) -> FlakeStanding:
        """Return whether the cause is a flake. `spans` are its failures on a branch, if they are at hand."""
        self._spans[key] = spans or self._spans.get(key, ())
        return weigh(self._history(key), self._config.thresholds.flake_evidence)

    def record_run(self, facts: RunFacts) -> set[str]:
        """Return the keys of the causes that were sighted. Each then needs `refresh` or `record_episodes`."""
        keys = RunSightings(facts).record()
        self.load(keys)
        for key in keys:
            self._sightings.pop(key, None)
        if facts.run.pull:
            sightings = (sighting for key in keys for sighting in self.sightings(key))
            review_pulls_stacked_on(facts.run, sightings, self._store, self._outbox)
        return keys

    def record_spans(self, key: str, branch: str, changes: Iterable[tuple[Span | None, Span | None]]) -> None:
        """Record failures between two passes. Each change is a span as it was and as it is."""
        sightings: dict[int, PlacedSighting] = {}
        for before, after in changes:
            if after and after.cause.category in CAN_VARY and (sighting := lone_sighting(after, branch)):
                known = sightings.get(sighting.job.run_id, sighting)
                sightings[sighting.job.run_id] = min(known, sighting, key=lambda each: each.job.job_id)
            elif before and (retracted := lone_sighting(before, branch)):
                retract_sighting(key, retracted.job, self._store, Sign.LONE)
                self._sightings.pop(key, None)
        for sighting in sightings.values():
            record_sighting(key, sighting, self._store)
            self._sightings.pop(key, None)

    def record_episodes(self, key: str, branch: str, episodes: Sequence[Episode], oldest_seq: int) -> None:
        """Record the cause's incidents from `oldest_seq` on, and bring its flake record up to date."""
        by_branch = self._breakages_by_branch(key)
        stored = by_branch.get(branch) or Breakages(branch=branch)
        older = [breakage for breakage in stored.breakages if breakage.first_bad.seq < oldest_seq]
        current = Breakages(branch=branch, breakages=(*older, *breakages_of(episodes))[-_MOST_BREAKAGES:])
        if current != stored:
            self._store.breakages(key).put(branch, current)
            by_branch[branch] = current
        self.refresh([key])

    def review_pulls(self, key: str, *, since: Point | None = None) -> None:
        """Revise the verdicts that name the cause; with `since`, only those that may have built on it."""
        sightings = self.sightings(key)
        if len(sightings) == MOST_SIGHTINGS or any(sighting.pull for sighting in sightings):
            request_pull_reviews(key, self._outbox, since=since)

    def refresh(self, keys: Iterable[str], causes: Mapping[str, Cause] | None = None) -> None:
        """Bring flake records up to date. `causes` describe those that may have no sighting."""
        self._causes |= causes or {}
        ordered = sorted(keys)
        self.load(ordered)
        for key in ordered:
            self._refresh(key)

    def _refresh(self, key: str) -> None:
        history, needed = self._history(key), self._config.thresholds.flake_evidence
        stored, standing = history.flake, weigh(history, needed)
        if flake := flake_of(history, standing, needed):
            flake = self._rates.updated(flake, stored, history.breakages)
        if _excuses(stored) != _excuses(flake):
            self.review_pulls(key)  # before the write, after which a retry would see no difference
        if flake is None and stored:
            self._store.flakes().delete(key)
        elif flake and flake != stored:
            self._store.flakes().put(key, flake)
        self._flakes[key] = flake
        if flake and flake.can_quarantine and self._config.github.flaky_issues:
            self._outbox.to_notify(FlakeChanged(**self._outbox.envelope, key=key))

    def _history(self, key: str) -> CauseHistory:
        flake, sightings, spans = self.flake(key), self.sightings(key), self._spans.get(key, ())
        described = next(iter(spans), None) or next(iter(sightings), None) or flake
        cause = described.cause if described else self._causes.get(key)
        ruling = self._rulings.get(cause.test or key) if cause else None
        breakages = self.breakages(key) if sightings or ruling else []
        weighed = [s for s in sightings if not s.fork and not (s.pull and is_explained(s, breakages))]
        ranges = [each for one in weighed for each in (one.came_with, one.went_with) if each]
        # What explains a failure matters only once the cause has come back.
        has_come_back = len(sightings) > 1 or any(span.is_open for span in spans)
        changes = self.changes.read(ranges[:_MOST_RANGES], fetch=has_come_back)
        return CauseHistory(key, cause, sightings, breakages, changes, ruling, flake, spans)

    def _breakages_by_branch(self, key: str) -> dict[str, Breakages]:
        if key not in self._breakages:
            self._breakages[key] = self._store.breakages(key).items()
        return self._breakages[key]

    @cached_property
    def _rulings(self) -> dict[str, FlakeRuling | None]:
        return {rulings.name: rulings.current for rulings in self._store.flake_rulings().query()}


def flaky_tests_in(workflow_id: int, store: Store) -> int:
    """Return how many of a workflow's tests are known to be flaky."""
    flakes = filter(_excuses, store.flakes().query(limit=_MOST_FLAKES))
    own = (each for each in flakes if any(s.family_key.startswith(f"{workflow_id}-") for s in each.evidence))
    return len({flake.cause.test for flake in own if flake.cause.test})


def _excuses(flake: Flake | None) -> bool:
    return flake is not None and not flake.needs_forks
