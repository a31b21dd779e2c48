"""Derives the episodes and the flake evidence of the marked causes."""

from collections.abc import Sequence
from functools import cached_property, partial

from whyred.config.schema import Config
from whyred.flakes.service.records import FlakeRecords
from whyred.incidents.corrections import Reopening, spans_to_reopen
from whyred.incidents.episodes import derive_episodes, still_live
from whyred.incidents.reverts import find_revert, is_revert
from whyred.incidents.service.directory import FamilyDirectory
from whyred.incidents.service.incidents import read_live_incidents
from whyred.incidents.service.marks import Mark, MarkKind, Marks
from whyred.incidents.timeline import family_key_of
from whyred.model.family import FamilyState, Span
from whyred.model.flake import Quarantine
from whyred.model.incident import CauseState, Episode
from whyred.model.repository import Branch, PlacedCommit
from whyred.store.partitions import Store, padded

_AT_A_TIME = 25  # causes
_MOST_SPANS = 10_000
_MOST_COMMITS = 100  # searched for a revert, and for what it reverts


class CauseSettler:
    def __init__(
        self,
        branch: Branch,
        directory: FamilyDirectory,
        store: Store,
        config: Config,
        flakes: FlakeRecords,
        marks: Marks,
    ) -> None:
        self._branch, self._directory, self._store = branch, directory, store
        self._thresholds, self._flakes, self._marks = config.thresholds, flakes, marks
        self._bad_in_a_row, self._experiments = config.runners.bad_in_a_row, config.experiments
        self._states = store.cause_states(branch.name)
        self._ranges: dict[tuple[int, int], list[PlacedCommit]] = {}

    def settle(self, kind: MarkKind) -> None:
        for batch in self._marks.take(kind, _AT_A_TIME):
            keys = [mark.name for mark in batch]
            stored = self._states.get_many(keys)
            self._flakes.load(keys)
            derived = {mark.name: self._derive(mark, stored.get(mark.name)) for mark in batch}
            if changed := {key: state for key, state in derived.items() if state != stored.get(key)}:
                self._marks.add("incidents", self._branch.name)
                self._states.write_many({key: state for key, state in changed.items() if state}, changed)

    def _derive(self, mark: Mark, stored: CauseState | None) -> CauseState | None:
        key, name, now = mark.name, self._branch.name, self._store.now()
        oldest = self._oldest_seq(mark, stored)
        found = self._store.spans(name, key).query(first=f"{oldest:010}", descending=True, limit=_MOST_SPANS)
        spans = [span for span in found if self._branch.holds(span.first.seq)]
        if mark.kind == "review" and (reopening := self._reopenings.get(key)):
            spans = self._reopened(key, spans, reopening)
        standing = self._flakes.standing(key, spans)
        derive = partial(
            derive_episodes,
            spans,
            self._thresholds,
            now,
            flaky_since=standing.flaky_since,
            suspected_since=standing.suspected_since,
            wide_breaks=self._branch.wide_breaks,
            bad_in_a_row=self._bad_in_a_row,
            rerun_workflows=set(filter(self._experiments.starts_reruns, {span.workflow for span in spans})),
        )
        # Most causes never become an incident, and for them the quarantines need not be read.
        if (episodes := derive()) and self._quarantines:
            episodes = derive(quarantines=self._quarantines)
        episodes = [self._with_revert(episode) for episode in episodes]
        self._flakes.record_episodes(key, name, episodes, oldest)
        if mark.verdicts_since:
            self._flakes.review_pulls(key, since=mark.verdicts_since)
        live = still_live(episodes, stored, self._thresholds, now)
        return CauseState(key=key, episodes=live) if live else None

    @cached_property
    def _quarantines(self) -> list[Quarantine]:
        return self._store.quarantines().query()

    @cached_property
    def _reopenings(self) -> dict[str, Reopening]:
        return read_live_incidents(self._branch.name, self._store).corrections.reopenings()

    def _oldest_seq(self, mark: Mark, stored: CauseState | None) -> int:
        """Go back far enough for all that is live or changed, so that the read does not grow with history."""
        seqs = [self._branch.head_seq, *([] if mark.oldest_seq is None else [mark.oldest_seq])]
        seqs += [episode.first_bad.seq for episode in stored.episodes] if stored else []
        return max(0, min(seqs) - self._thresholds.window_commits)

    def _with_revert(self, episode: Episode) -> Episode:
        if episode.fixed is None or episode.fixed_sha is None:
            return episode
        fixing = self._commits(episode.last_seen.seq, episode.fixed.seq)
        if not any(map(is_revert, fixing)):
            return episode
        good = episode.last_good.seq if episode.last_good else episode.first_bad.seq - 1
        if revert := find_revert(fixing, self._commits(good, episode.first_bad.seq)):
            return episode.model_copy(update={"reverted": True, "reverted_sha": revert.sha})
        return episode

    def _commits(self, after: int, up_to: int) -> list[PlacedCommit]:
        if after < up_to and (after, up_to) not in self._ranges:
            self._ranges[after, up_to] = self._store.history(self._branch.name).query(
                first=padded(after + 1), last=padded(up_to), descending=True, limit=_MOST_COMMITS
            )
        return self._ranges.get((after, up_to), [])

    def _reopened(self, key: str, spans: Sequence[Span], reopening: Reopening) -> list[Span]:
        """Put the spans back in their families' states, so that a later pass can end them again."""
        changed = {span.id: span for span in spans_to_reopen(spans, reopening)}
        self._directory.load([family_key_of(span.family_key) for span in changed.values()])
        owners = {span.id: self._directory.owner(family_key_of(span.family_key)) for span in changed.values()}
        keys = {span_id: owner.key for span_id, owner in owners.items() if owner}
        stored = self._store.family_states(self._branch.name)
        states = stored.get_many(keys.values())
        for span_id, owner in keys.items():
            state = states.get(owner, FamilyState())
            others = (span for span in state.spans if (span.key, span.id) != (key, span_id))
            states[owner] = state.model_copy(update={"spans": (*others, changed[span_id])})
        self._marks.add("family", *states)
        stored.write_many(states)
        self._store.spans(self._branch.name, key).write_many(changed)
        return [changed.get(span.id, span) for span in spans]
