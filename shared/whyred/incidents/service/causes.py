"""Derives the episodes and flake evidence of the causes whose spans changed."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, partial

from whyred.config.schema import Config
from whyred.flakes.evidence import breakages_of, lone_sighting
from whyred.flakes.service.records import known_flaky_since, record_sighting, refresh_flake
from whyred.incidents.episodes import derive_episodes, is_over_for_good, relapse_chains
from whyred.incidents.service.families import SpanChange
from whyred.messages.outbox import Outbox
from whyred.model.breakage import Breakages
from whyred.model.flake import Quarantine, Sign
from whyred.model.incident import CauseState, Episode
from whyred.model.repository import Branch
from whyred.model.run import Scope
from whyred.store.partitions import Store, padded
from whyred.verdicts.service.pulls import review_pulls_that_saw

_MOST_SPANS = 3000
_MOST_BREAKAGES = 30


def settle_causes(
    branch: Branch,
    changed: Mapping[str, Sequence[SpanChange]],
    sighted: Collection[str],
    store: Store,
    config: Config,
    outbox: Outbox,
    *,
    review: bool,
) -> bool:
    """Says whether any cause was looked at."""
    causes = _Causes(branch, store, config, outbox)
    keys = {*changed, *sighted}
    if review:
        keys |= {state.key for state in causes.states.query()} | causes.open_keys()
    for key in sorted(keys):
        causes.settle(key, changed.get(key, ()))
    return bool(keys)


class _Causes:
    def __init__(self, branch: Branch, store: Store, config: Config, outbox: Outbox) -> None:
        self._branch, self._store, self._config, self._outbox = branch, store, config, outbox
        self._thresholds = config.thresholds
        self.states = self._store.cause_states(branch.name)

    def open_keys(self) -> set[str]:
        """Also those that a quarantine kept from having an episode, in case it has been lifted."""
        troubles = self._store.troubles(self._branch.name).query()
        return {key for trouble in troubles for streak in trouble.streaks for key in streak.keys}

    def settle(self, key: str, changes: Sequence[SpanChange]) -> None:
        for change in changes:
            self._record_lone_failure(key, change)
        stored = self.states.get(key)
        spans = self._store.spans(self._branch.name, key).query(
            first=f"{(oldest := self._oldest_seq(stored, changes)):010}", descending=True, limit=_MOST_SPANS
        )
        derive = partial(
            derive_episodes,
            [span for span in spans if self._branch.holds(span.first.seq)],
            self._thresholds,
            self._store.now(),
            # Strangers write a fork's logs, and must not be able to quieten a branch.
            flaky_since=known_flaky_since(key, self._store, self._config, with_forks=False),
            wide_breaks=self._branch.wide_breaks,
        )
        # Most causes never become an incident, and for them the quarantines need not be read.
        if (episodes := derive()) and self._quarantines:
            episodes = derive(quarantines=self._quarantines)
        self._write_breakages(key, episodes, oldest)
        refresh_flake(
            key,
            self._store,
            self._config,
            self._outbox,
            asker=Scope(kind="branch", name=self._branch.name),
        )
        if moved := [span for change in changes if _changes_verdicts(change) for span in change.spans]:
            since = min((span.last_good or span.first for span in moved), key=lambda point: point.moment)
            review_pulls_that_saw(key, self._store, self._outbox, since=since)
        live = self._still_live(episodes, stored)
        if live and (state := CauseState(key=key, episodes=live)) != stored:
            self.states.put(key, state)
        elif stored and not live:
            self.states.delete(key)

    @cached_property
    def _quarantines(self) -> list[Quarantine]:
        return self._store.quarantines().query()

    def _oldest_seq(self, stored: CauseState | None, changes: Sequence[SpanChange]) -> int:
        """Far enough back for all that is live or changed, so the read does not grow with the history."""
        seqs = [span.first.seq for change in changes for span in change.spans]
        troubles = () if seqs or stored else self._store.troubles(self._branch.name).query()
        seqs += [streak.first_bad.seq for trouble in troubles for streak in trouble.streaks]
        seqs += [episode.first_bad.seq for episode in stored.episodes] if stored else []
        return max(0, min([self._branch.head_seq, *seqs]) - self._thresholds.window_commits)

    def _still_live(self, episodes: Sequence[Episode], stored: CauseState | None) -> tuple[Episode, ...]:
        """An ending is kept for at least one settling, however late it is learned, so that it is told."""
        was_open = stored is not None and any(episode.ending is None for episode in stored.episodes)
        chains = relapse_chains(episodes, self._thresholds)
        return tuple(
            episode
            for chain in chains
            if (was_open and chain is chains[-1])
            or not is_over_for_good(chain[-1], self._thresholds, self._store.now())
            for episode in chain
        )

    def _record_lone_failure(self, key: str, change: SpanChange) -> None:
        name = self._branch.name
        if sighting := change.after and lone_sighting(change.after, name):
            record_sighting(key, sighting, self._store)
        elif retracted := change.before and lone_sighting(change.before, name):
            sightings, run = self._store.sightings(key), padded(retracted.job.run_id)
            if (known := sightings.get(run)) and (known.sign, known.job) == (Sign.LONE, retracted.job):
                sightings.delete(run)

    def _write_breakages(self, key: str, episodes: Sequence[Episode], oldest_seq: int) -> None:
        collection, name = self._store.breakages(key), self._branch.name
        stored = collection.get(name) or Breakages(branch=name)
        older = [breakage for breakage in stored.breakages if breakage.first_bad.seq < oldest_seq]
        current = Breakages(branch=name, breakages=(*older, *breakages_of(episodes))[-_MOST_BREAKAGES:])
        if current != stored:
            collection.put(name, current)


def _changes_verdicts(change: SpanChange) -> bool:
    before, after = change.before, change.after
    return not before or not after or (before.cleared, before.lapsed) != (after.cleared, after.lapsed)
