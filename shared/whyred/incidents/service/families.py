"""Derives the marked families of a branch, stores their spans, and marks the causes that changed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta

from whyred.config.schema import Config
from whyred.flakes.service.records import FlakeRecords
from whyred.incidents.family_state import FamilyChange, SpanChange, derive_family, window_start
from whyred.incidents.service.directory import FamilyDirectory
from whyred.incidents.service.fixes import FixChecks
from whyred.incidents.service.lone_failures import start_waiting
from whyred.incidents.service.marks import Mark, Marks
from whyred.incidents.service.timelines import read_streaks, read_window
from whyred.incidents.wide_breaks import Width, judge_width, starts_by_commit, with_width
from whyred.logs.service.job_logs import JobLogs
from whyred.messages.outbox import Outbox
from whyred.model.family import Family, FamilyState, Start
from whyred.model.repository import Branch
from whyred.store.partitions import Store

_AT_A_TIME = 20  # families


class FamilySettler:
    def __init__(
        self,
        branch: Branch,
        store: Store,
        config: Config,
        outbox: Outbox,
        logs: JobLogs,
        flakes: FlakeRecords,
        marks: Marks,
    ) -> None:
        self._branch, self._store, self._config, self._outbox = branch, store, config, outbox
        self._logs, self._flakes, self._marks = logs, flakes, marks
        self._fixes = FixChecks(branch.name, store, outbox)
        self._states = store.family_states(branch.name)
        self._unsaved: dict[str, FamilyState | None] = {}  # None: another family has taken its state over
        self._late: defaultdict[str, list[Mark]] = defaultdict(list)  # by family
        for mark in marks.of("late"):
            self._late[mark.name.partition("#")[2]].append(mark)

    def settle(self, directory: FamilyDirectory) -> None:
        settled: set[Family] = set()  # the marks of all its shards lead to one family
        for batch in self._marks.take("family", _AT_A_TIME):
            keys = [mark.name for mark in batch]
            directory.load(keys)
            for key in keys:
                directory.join_shards(key)
            families = [family for family in directory.owners(keys) if family not in settled]
            states = self._read_states([key for family in families for key in family.lineage])
            derived = [self._derive(family, states, directory) for family in families]
            # A family whose fix has yet to be checked is marked again by the answer.
            self._write([change for change in derived if not self._fixes.ask(change)], states, directory)
            settled |= set(directory.owners(keys))

    def save_states(self) -> None:
        """Call this last: until then a retry finds the same changes, and makes the same marks."""
        self._states.write_many({key: state for key, state in self._unsaved.items() if state})
        self._states.write_many(deletes=[key for key, state in self._unsaved.items() if state is None])
        self._unsaved = {}

    def _read_states(self, keys: Sequence[str]) -> dict[str, FamilyState]:
        unsaved = {key: state for key in keys if (state := self._unsaved.get(key))}
        return self._states.get_many(key for key in keys if key not in self._unsaved) | unsaved

    def _derive(
        self, family: Family, states: Mapping[str, FamilyState], directory: FamilyDirectory
    ) -> FamilyChange:
        """Derive it under its newest name, with the results and the state of all its names."""
        known, thresholds = [states[key] for key in family.lineage if key in states], self._config.thresholds
        before = FamilyState(
            spans=tuple(span for state in known for span in state.spans),
            streaks=tuple(streak for state in known for streak in state.streaks),
            counted=tuple(sorted({order for state in known for order in state.counted})),
        )
        results = read_window(family, self._branch, self._store, thresholds, self._logs)
        late = [int(mark.name.partition("#")[0]) for key in family.lineage for mark in self._late[key]]
        if before.streaks and late and min(late) <= window_start(results)[0]:
            results = read_streaks(family, before.streaks, self._branch, self._store, self._logs) or results
        after = derive_family(
            family.lineage[0],
            results,
            before,
            self._branch,
            stale=timedelta(days=thresholds.stale_days),
            removed_at=family.removed_at,
            rules=directory.rules,
        )
        return FamilyChange(family, results, before, after)

    def _write(
        self, changes: Sequence[FamilyChange], states: Mapping[str, FamilyState], directory: FamilyDirectory
    ) -> None:
        name = self._branch.name
        troubles = {change.family.key: change.trouble(directory.rules) for change in changes}
        by_cause: dict[str, list[SpanChange]] = defaultdict(list)
        for span_change in (each for change in changes for each in change.span_changes()):
            by_cause[span_change.span.key].append(span_change)
        self._marks.remember(_marks_for(changes, by_cause))
        self._marks.remember(
            Mark(kind="workflow", name=str(each.workflow_id)) for each in troubles.values() if each
        )
        for key, own in by_cause.items():
            puts = {after.id: after for _, after in own if after}
            self._store.spans(name, key).write_many(puts, [before.id for before, _ in own if before])
            self._flakes.record_spans(key, name, own)
        self._write_starts(changes)
        start_waiting(changes, self._branch, self._store, self._config.thresholds, self._outbox)
        former = [
            key for each in changes for key in each.family.lineage if key != each.family.key and key in states
        ]
        calm = [each.family.key for each in changes if each.family.troubled or each.before.streaks]
        self._store.troubles(name).write_many(
            {key: each for key, each in troubles.items() if each}, [*calm, *former]
        )
        for change in changes:
            directory.put(change.updated_family(troubled=troubles[change.family.key] is not None))
            self._marks.erase([mark for key in change.family.lineage for mark in self._late.pop(key, ())])
        directory.save()
        self._unsaved |= dict.fromkeys(former)
        for change in changes:
            if change.after != states.get(change.family.key, FamilyState()):
                self._unsaved[change.family.key] = change.after

    def _write_starts(self, changes: Sequence[FamilyChange]) -> None:
        puts: dict[int, dict[str, Start]] = defaultdict(dict)
        deletes: dict[int, list[str]] = defaultdict(list)
        for change in changes:
            before, after = starts_by_commit(change.before.spans), starts_by_commit(change.after.spans)
            origin, oldest_seq = change.family.lineage[0], window_start(change.results)[0]
            for seq in before.keys() | after.keys():
                if seq in after and after[seq] != before.get(seq):
                    puts[seq][origin] = after[seq]
                elif seq not in after and seq > oldest_seq:
                    deletes[seq].append(origin)
        seqs = sorted(puts.keys() | deletes.keys())
        self._marks.remember(Mark(kind="commit", name=str(seq)) for seq in seqs)
        for seq in seqs:
            self._store.starts(self._branch.name, seq).write_many(puts[seq], deletes[seq])


def settle_widths(branch: Branch, store: Store, config: Config, marks: Marks) -> Branch:
    """Decide which of the marked commits are wide breaks, and return the branch for the caller to store."""
    for [mark] in marks.take("commit", 1):
        seq = int(mark.name)
        starts = store.starts(branch.name, seq).query()
        width = judge_width(starts, config.thresholds)
        if (width is Width.WIDE) != (seq in branch.wide_breaks):
            keys = {key for start in starts for key in start.keys}
            marks.remember(Mark(kind="cause", name=key, oldest_seq=seq) for key in keys)
            marks.add("incidents", branch.name)
            branch = with_width(branch, seq, width)
    return branch


def _marks_for(
    changes: Sequence[FamilyChange], by_cause: Mapping[str, Sequence[SpanChange]]
) -> Iterator[Mark]:
    if any(change.before.streaks != change.after.streaks for change in changes):
        yield Mark(kind="streaks", name="")
    for key, own in by_cause.items():
        for change in own:
            for span in filter(None, change):
                since = (span.last_good or span.first) if change.changes_verdicts else None
                yield Mark(kind="cause", name=key, oldest_seq=span.first.seq, verdicts_since=since)
