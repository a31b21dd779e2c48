"""Writes and reads a family's results in commit order."""

from datetime import timedelta

from whyred.config.schema import Config
from whyred.incidents.attempts import may_be_consequence
from whyred.incidents.families import family_key, family_name, shard_of
from whyred.incidents.service.marks import Marks
from whyred.incidents.workflow_file import WORKFLOW_FILE_JOB, workflow_file_result
from whyred.logs.service.job_logs import JobLogs
from whyred.model.family import Family
from whyred.model.repository import Branch
from whyred.model.result import Outcome, PlacedResult, Result
from whyred.store.partitions import Store, padded

_REFRESH_FAMILY = timedelta(days=7)
_FEWEST_RUNS = 20
_MOST_RESULTS = 3000
_MOST_TESTS_ASKED = 50


def timeline_key(result: PlacedResult) -> str:
    return padded(result.seq, result.run_number, result.attempt, result.job_id)


def add_to_timeline(result: Result, seq: int, branch: str, store: Store, marks: Marks) -> None:
    """A pass on a healthy family is this one write: it marks nothing."""
    key = family_key(result.workflow_id, result.name)
    # Whether a likely consequence is a cause after all is settled with its run.
    placed = PlacedResult(**dict(result) | {"excused": may_be_consequence(result)}, seq=seq)
    store.timeline(branch, key).put(timeline_key(placed), placed)
    family = known_family(result, branch, store)
    is_past_trouble = family.last_trouble is None or (seq, result.run_number) > family.last_trouble[:2]
    is_healthy = not family.troubled and not family.renamed_to and is_past_trouble
    if result.outcome is Outcome.FAILED or not is_healthy:
        marks.add("family", key)


def known_family(result: Result, branch: str, store: Store) -> Family:
    families, key = store.families(branch), family_key(result.workflow_id, result.name)
    family, name, now = families.get(key), family_name(result.workflow, result.name), store.now()
    if family is None or now - family.seen_at > _REFRESH_FAMILY:
        fresh = Family(key=key, name=name, workflow_id=result.workflow_id, seen_at=now)
        family = family.model_copy(update={"name": name, "seen_at": now}) if family else fresh
        families.put(key, family)
    return family


def read_window(
    family: Family, branch: Branch, store: Store, config: Config, logs: JobLogs
) -> list[PlacedResult]:
    """Its newest whole runs, oldest first, under all the names it has had."""
    runs = max(_FEWEST_RUNS, config.thresholds.window_commits)
    if family.key == family_key(family.workflow_id, WORKFLOW_FILE_JOB):
        return _workflow_file_results(family.workflow_id, branch, runs, store)
    results: list[PlacedResult] = []
    start = (0, 0)
    for key in family.lineage:
        timeline = store.timeline(branch.name, key)
        found = timeline.query(descending=True, limit=runs)
        limit = runs
        if len(found) == runs and shard_of(found[0].name).number is not None:
            shards = max(shard_of(result.name).total or shard_of(result.name).number or 1 for result in found)
            limit = max(min(runs * shards, _MOST_RESULTS), 3 * shards, runs)
            found += timeline.query(last=timeline_key(found[-1]), descending=True, limit=limit - runs + 1)[1:]
        if len(found) >= limit:  # the oldest run may have been cut in two
            start = max(start, (found[-1].seq, found[-1].run_number))
        results += found
    whole = [result for result in results if (result.seq, result.run_number) > start] or results
    return _with_passes_looked_up([r for r in whole if branch.holds(r.seq)], branch.name, store, logs)


def _workflow_file_results(workflow_id: int, branch: Branch, runs: int, store: Store) -> list[PlacedResult]:
    attempts = store.workflow_attempts(branch.name, workflow_id).items(descending=True, limit=runs)
    return [
        PlacedResult(**dict(result), seq=seq)
        for key, attempt in reversed(attempts.items())
        if (result := workflow_file_result(attempt)) and branch.holds(seq := int(key.partition("#")[0]))
    ]


def _with_passes_looked_up(
    results: list[PlacedResult], branch: str, store: Store, logs: JobLogs
) -> list[PlacedResult]:
    """A job that is still red may have passed a test that failed before. Each log is asked only once."""
    failing: set[str] = set()
    answered = []
    for result in sorted(results, key=timeline_key):
        own = {cause.test for cause in result.causes if cause.test}
        if result.has_passes and (unasked := failing - own - result.passed.keys()):
            passes = logs.passed_tests(result.job_id)
            asked = {
                test: test in passes for test in sorted(unasked)[: _MOST_TESTS_ASKED - len(result.passed)]
            }
            if asked:
                result = result.model_copy(update={"passed": result.passed | asked})
                timeline = store.timeline(branch, family_key(result.workflow_id, result.name))
                timeline.put(timeline_key(result), result)
        if result.outcome is Outcome.PASSED and shard_of(result.name).number is None:
            failing.clear()
        failing = (failing - {test for test, passed in result.passed.items() if passed}) | own
        answered.append(result)
    return answered
