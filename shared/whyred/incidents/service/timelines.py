"""Writes and reads a family's results in commit order."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from whyred.config.schema import Thresholds
from whyred.incidents.attempts import may_be_consequence
from whyred.incidents.families import family_key, family_name, shard_of
from whyred.incidents.service.marks import Marks
from whyred.incidents.timeline import key_of, run_place_of
from whyred.incidents.workflow_file import WORKFLOW_FILE_JOB, workflow_file_result
from whyred.logs.service.job_logs import JobLogs
from whyred.messages.lookups import ResultsNoted
from whyred.messages.outbox import Outbox
from whyred.model.family import Family, ResultNote, RunPlace, Streak
from whyred.model.repository import Branch
from whyred.model.result import Outcome, PlacedResult, Result
from whyred.store.partitions import Store, padded

_REFRESH_FAMILY = timedelta(days=7)
_FEWEST_RUNS = 20
_MOST_RESULTS = 3000
_MOST_RESULTS_OF_A_STREAK = 1000
_MOST_TESTS_ASKED = 50
_MOST_NOTES = 100  # applied at a time
_LEARNED_LATER = {"ignored", "related", "shards", "unanswered"}


def timeline_key(result: PlacedResult) -> str:
    return padded(result.seq, result.run_number, result.attempt, result.job_id)


def run_place_in(key: str) -> RunPlace:
    """Return the place that a key of `Store.workflow_attempts` stands for."""
    seq, run_number = key.split("#")
    return int(seq), int(run_number)


def add_to_timeline(result: Result, seq: int, branch: str, store: Store, marks: Marks) -> None:
    """A pass of a healthy family is this one write, and marks nothing."""
    timeline = store.timeline(branch, family_key(result.workflow_id, result.name))
    # Whether a likely consequence is a cause after all is settled with its run.
    is_excused = result.bad_runner or may_be_consequence(result)
    placed = PlacedResult(**dict(result) | {"excused": is_excused}, seq=seq)
    family = known_family(result, branch, store)
    owner = store.families(branch).get(family.renamed_to) if family.renamed_to else family
    if result.outcome is Outcome.FAILED or owner is None or _is_affected_by_a_pass(owner, placed):
        if owner and _may_be_older_than_window(owner, placed):
            marks.add("late", f"{seq}#{family.key}")
        marks.add("family", family.key)
        if known := timeline.get(timeline_key(placed)):  # it came before, and more was learned since
            placed = placed.model_copy(update=known.model_dump(include=_LEARNED_LATER))
    timeline.put(timeline_key(placed), placed)


def known_family(result: Result, branch: str, store: Store) -> Family:
    families, key, now = store.families(branch), family_key(result.workflow_id, result.name), store.now()
    family = families.get(key)
    if family is None or now - family.seen_at > _REFRESH_FAMILY:
        name = family.name if family and family.shards else family_name(result.workflow, result.name)
        family = family or Family(key=key, name=name, workflow_id=result.workflow_id, seen_at=now)
        family = family.model_copy(update={"name": name, "seen_at": now, "job": result.name})
        families.put(key, family)
    return family


def note_results(
    notes: Sequence[ResultNote], branch: str, store: Store, outbox: Outbox, marks: Marks
) -> None:
    """Store what was learned about results, and mark the families that it changes."""
    for start in range(_MOST_NOTES, len(notes), _MOST_NOTES):
        rest = ResultsNoted(**outbox.envelope, branch=branch, notes=tuple(notes[start : start + _MOST_NOTES]))
        outbox.to_track(rest, rest.scope)
    by_family = defaultdict(list)
    for note in notes[:_MOST_NOTES]:
        by_family[note.result.family_key].append(note)
    for key, own in by_family.items():
        timeline = store.timeline(branch, key)
        before = timeline.get_many(note.result.timeline_key for note in own)
        after = dict(before)
        for note in own:
            if result := after.get(note.result.timeline_key):
                after[note.result.timeline_key] = _noted(result, note)
        if changed := {place: result for place, result in after.items() if result != before[place]}:
            marks.add("family", key)
            timeline.write_many(changed)


def read_window(
    family: Family, branch: Branch, store: Store, thresholds: Thresholds, logs: JobLogs
) -> list[PlacedResult]:
    """Return the family's newest whole runs, oldest first, under all the names that it has had."""
    runs = max(_FEWEST_RUNS, thresholds.window_commits)
    if family.key == family_key(family.workflow_id, WORKFLOW_FILE_JOB):
        return _workflow_file_results(family.workflow_id, branch, runs, store)
    results: list[PlacedResult] = []
    start = (0, 0)
    for key in family.lineage:
        found, is_cut = _newest(branch.name, key, min(runs, _MOST_RESULTS // len(family.lineage)), store)
        if is_cut:  # its oldest run may have been cut in two
            start = max(start, run_place_of(found[-1]))
        results += found
    whole = [result for result in results if run_place_of(result) > start] or results
    return _ready_to_derive(whole, family, branch, store, logs)


def read_streaks(
    family: Family, streaks: Sequence[Streak], branch: Branch, store: Store, logs: JobLogs
) -> list[PlacedResult] | None:
    """Return all results since the pass before the streaks, or None if they are too many or cut a span."""
    start = min(streak.last_good.run_place if streak.last_good else (0, 0) for streak in streaks)
    results: list[PlacedResult] = []
    for key in family.lineage:
        room = _MOST_RESULTS_OF_A_STREAK - len(results)
        results += store.timeline(branch.name, key).query(first=padded(*start), limit=room)
        if len(results) >= _MOST_RESULTS_OF_A_STREAK:
            return None
    if any(run_place_of(each) == start and each.outcome is Outcome.FAILED for each in results):
        return None  # the pass was a re-run's, and what failed before it may have begun earlier
    return _ready_to_derive(results, family, branch, store, logs)


def _ready_to_derive(
    results: Sequence[PlacedResult], family: Family, branch: Branch, store: Store, logs: JobLogs
) -> list[PlacedResult]:
    """Put them in commit order, without those that a force push dropped."""
    held = sorted((result for result in results if branch.holds(result.seq)), key=timeline_key)
    return _with_passes_looked_up(held, family, branch.name, store, logs)


def _may_be_older_than_window(family: Family, result: PlacedResult) -> bool:
    newest = family.last_trouble
    return bool(family.troubled and newest and newest[1] - result.run_number >= _FEWEST_RUNS - 1)


def _is_affected_by_a_pass(family: Family, result: PlacedResult) -> bool:
    is_past_trouble = family.last_trouble is None or run_place_of(result) > family.last_trouble[:2]
    return bool(family.troubled or family.renamed_to or family.removed_at) or not is_past_trouble


def _noted(result: PlacedResult, note: ResultNote) -> PlacedResult:
    if note.is_assumed and result.ignored is not None:
        return result
    return result.model_copy(update=note.model_dump(exclude={"result", "is_assumed"}, exclude_none=True))


def _newest(branch: str, key: str, runs: int, store: Store) -> tuple[list[PlacedResult], bool]:
    """Return about so many runs of one timeline, newest first, and whether it has older results."""
    timeline, limit = store.timeline(branch, key), runs
    found = timeline.query(descending=True, limit=runs)
    if len(found) == runs and shard_of(found[0].name).number is not None:
        shards = max(shard_of(result.name).total or shard_of(result.name).number or 1 for result in found)
        # Each run costs a read for each shard, and each shard's result has the window read again.
        limit = max(min(max(_FEWEST_RUNS, runs // 2) * shards, _MOST_RESULTS), 3 * shards, runs)
        found += timeline.query(last=timeline_key(found[-1]), descending=True, limit=limit - runs + 1)[1:]
    return found, len(found) >= limit


def _workflow_file_results(workflow_id: int, branch: Branch, runs: int, store: Store) -> list[PlacedResult]:
    attempts = store.workflow_attempts(branch.name, workflow_id).items(descending=True, limit=runs)
    return [
        PlacedResult(**dict(result), seq=seq)
        for key, attempt in reversed(attempts.items())
        if (result := workflow_file_result(attempt)) and branch.holds(seq := run_place_in(key)[0])
    ]


def _with_passes_looked_up(
    results: list[PlacedResult], family: Family, branch: str, store: Store, logs: JobLogs
) -> list[PlacedResult]:
    """A job that is still red may have passed a test that failed before. Each answer is stored."""
    failing: dict[str, str | None] = {}  # each test, with its suite
    answered = []
    for result in results:
        own = {cause.test: cause.suite for cause in result.causes if cause.test}
        unasked = sorted(failing.keys() - own.keys() - result.passed.keys()) if result.has_passes else []
        if asked := unasked[: _MOST_TESTS_ASKED - len(result.passed)]:
            passes = logs.passed_tests(result.job_id)
            answers = {test: test in passes or failing[test] in passes for test in asked}
            result = result.model_copy(update={"passed": result.passed | answers})
            store.timeline(branch, key_of(result).family_key).put(timeline_key(result), result)
        if result.outcome is Outcome.PASSED and not family.shards and shard_of(result.name).number is None:
            failing.clear()
        failing = {test: suite for test, suite in failing.items() if not result.passed.get(test)} | own
        answered.append(result)
    return answered
