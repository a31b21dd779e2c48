"""Derives the marked families of a branch, and writes how they changed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from whyred.config.schema import Config
from whyred.incidents.family_state import derive_family, precedes, window_start
from whyred.incidents.service.fixes import Fixes
from whyred.incidents.service.timelines import read_window
from whyred.incidents.timeline import point_of
from whyred.incidents.wide_breaks import Width, judge_width, starts_by_commit, with_width
from whyred.logs.service.job_logs import JobLogs
from whyred.model.family import Family, FamilyState, Span, Trouble
from whyred.model.repository import Branch
from whyred.model.result import Outcome, PlacedResult
from whyred.store.partitions import Store


@dataclass(frozen=True)
class SpanChange:
    before: Span | None
    after: Span | None

    @property
    def spans(self) -> list[Span]:
        return [span for span in (self.before, self.after) if span]


@dataclass(frozen=True)
class Derived:
    family: Family
    results: list[PlacedResult]
    before: FamilyState
    after: FamilyState

    def trouble(self) -> Trouble | None:
        if not self.results or not (self.after.streaks or any(span.is_open for span in self.after.spans)):
            return None
        has_passed = any(result.outcome is Outcome.PASSED for result in self.results)
        return Trouble(
            family_key=self.family.key,
            workflow_id=self.family.workflow_id,
            events=tuple(sorted({result.event for result in self.results})),
            job_name=self.results[-1].name,
            last=point_of(self.results[-1]),
            born_red=None if has_passed else point_of(self.results[0]),
            streaks=self.after.streaks,
        )

    def span_changes(self) -> Iterator[SpanChange]:
        before = {(span.key, span.id): span for span in self.before.spans}
        for span in self.after.spans:
            if (old := before.pop((span.key, span.id), None)) != span:
                yield SpanChange(old, span)
        start = window_start(self.results)
        # The others have only left the window, and remain true.
        yield from (SpanChange(old, None) for old in before.values() if not precedes(old.first, start))


class FamilyChanges:
    def __init__(self, branch: Branch, store: Store, config: Config, logs: JobLogs) -> None:
        self.branch, self._store, self._config, self._logs = branch, store, config, logs
        self._stored_branch, self._fixes = branch, Fixes(branch.name, store, config, logs)
        self.derived: dict[str, Derived] = {}

    def derive(self, key: str, *, again: bool = False) -> None:
        """Under the family's newest name, with the results and state of its earlier ones."""
        family = self.owner(key)
        if family is None or (family.key in self.derived and not again):
            return
        states = self._store.family_states(self.branch.name)
        known = [state for name in family.lineage if (state := states.get(name))]
        before = FamilyState(
            spans=tuple(span for state in known for span in state.spans),
            streaks=tuple(streak for state in known for streak in state.streaks),
        )
        results = read_window(family, self.branch, self._store, self._config, self._logs)
        derive = partial(
            derive_family,
            family.lineage[0],
            before=before,
            branch=self.branch,
            stale=timedelta(days=self._config.thresholds.stale_days),
            removed_at=family.removed_at,
        )
        after = derive(results)
        while checked := self._fixes.disproved(results, before, after):
            results, after = checked, derive(checked)
        for name in family.formerly:
            self.derived.pop(name, None)
        self.derived[family.key] = Derived(family, results, before, after)

    def owner(self, key: str) -> Family | None:
        families = self._store.families(self.branch.name)
        family = families.get(key)
        while family and family.renamed_to and (successor := families.get(family.renamed_to)):
            family = successor
        return family

    def write_spans(self) -> dict[str, list[SpanChange]]:
        """Returns the changes by cause. A cause with none is listed if its commit became a wide break."""
        changes: dict[str, list[SpanChange]] = defaultdict(list)
        for derived in self.derived.values():
            for change in derived.span_changes():
                if change.after:
                    self._store.spans(self.branch.name, change.after.key).put(change.after.id, change.after)
                    changes[change.after.key].append(change)
                elif change.before:
                    self._store.spans(self.branch.name, change.before.key).delete(change.before.id)
                    changes[change.before.key].append(change)
        for seq in sorted({seq for derived in self.derived.values() for seq in self._write_starts(derived)}):
            for key in self._judge_width(seq):
                changes.setdefault(key, [])
        return changes

    def write_troubles(self) -> bool:
        """Says whether any streak changed."""
        troubles, families = self._store.troubles(self.branch.name), self._store.families(self.branch.name)
        for key, derived in self.derived.items():
            trouble = derived.trouble()
            if trouble:
                troubles.put(key, trouble)
            elif derived.family.troubled or derived.before.streaks:
                troubles.delete(key)
            for former in derived.family.formerly:
                if troubles.get(former):
                    troubles.delete(former)
            ends = [(span.cleared or span.last).order for span in derived.after.spans]
            fields = {
                "troubled": trouble is not None,
                "last_trouble": max(ends, default=derived.family.last_trouble),
            }
            if (family := derived.family.model_copy(update=fields)) != derived.family:
                families.put(key, family)
        return any(derived.before.streaks != derived.after.streaks for derived in self.derived.values())

    def write_states(self) -> None:
        if self.branch != self._stored_branch:
            self._store.branches().put(self.branch.name, self.branch)
        states = self._store.family_states(self.branch.name)
        for key, derived in self.derived.items():
            if derived.after != derived.before or derived.family.formerly:
                states.put(key, derived.after)
            for former in derived.family.formerly:
                if states.get(former):
                    states.delete(former)

    def _write_starts(self, derived: Derived) -> Iterator[int]:
        before, after, start = (
            starts_by_commit(derived.before.spans),
            starts_by_commit(derived.after.spans),
            window_start(derived.results),
        )
        origin = derived.family.lineage[0]
        for seq in before.keys() | after.keys():
            if seq in after and after[seq] != before.get(seq):
                self._store.starts(self.branch.name, seq).put(origin, after[seq])
                yield seq
            elif seq not in after and seq > start[0]:
                self._store.starts(self.branch.name, seq).delete(origin)
                yield seq

    def _judge_width(self, seq: int) -> set[str]:
        """The causes that began on a commit, if it has just become or ceased to be a wide break."""
        starts = self._store.starts(self.branch.name, seq).query()
        width = judge_width(starts, self._config.thresholds)
        if (width is Width.WIDE) == (seq in self.branch.wide_breaks):
            return set()
        self.branch = with_width(self.branch, seq, width)
        return {key for start in starts for key in start.keys}
