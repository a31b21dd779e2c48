"""Stores each fact, and marks what has to be derived again. The work is the same however long the history."""

from whyred.clock import timestamp
from whyred.incidents.families import family_key
from whyred.incidents.service.history import CommitHistory
from whyred.incidents.service.marks import Marks, while_time_lasts
from whyred.incidents.service.timelines import add_to_timeline, known_family, note_results
from whyred.incidents.shown import keys_of
from whyred.incidents.workflow_file import WORKFLOW_FILE_JOB, workflow_file_result
from whyred.messages.deliveries import BranchPushed
from whyred.messages.lookups import JobsListed, ResultsNoted
from whyred.messages.outbox import Outbox
from whyred.model.result import Outcome, Result
from whyred.model.run import Attempt, Run, Scope
from whyred.ports.forge import Forge
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import Store, padded

_MOST_URGENT_FAILURES = 50  # of one attempt; any further ones are settled together
_HELD_AT_A_TIME = 25


def record_push(push: BranchPushed, store: Store, forge: Forge, outbox: Outbox) -> None:
    marks = Marks(Scope(kind="branch", name=push.branch), store, outbox)
    marks.load(limit=1)  # an interrupted try may have left marks before it moved the head
    CommitHistory(push.branch, store, forge, marks).follow(push)
    marks.schedule_settling()


def record_result(run: Run, result: Result, store: Store, forge: Forge, outbox: Outbox) -> None:
    marks, branch = Marks(run.scope, store, outbox), run.scope.name
    brief = result.model_copy(update={"steps": (), "other_causes": ""})
    store.results(run.sha).put(padded(run.id, result.attempt, result.job_id), brief)
    if result.outcome in (Outcome.PASSED, Outcome.FAILED):
        if run.watched:
            if (seq := CommitHistory(branch, store, forge, marks).place_of(run.sha, run.created_at)) is None:
                _held_results(branch, run.sha, store).put(padded(result.job_id), result)
            else:
                add_to_timeline(result, seq, branch, store, marks)
        elif run.pull:
            timeline = store.pull_timeline(family_key(result.workflow_id, result.name))
            timeline.put(f"{timestamp(result.finished_at)}#{result.job_id}", brief)
    is_news = result.outcome is Outcome.FAILED or result.attempt > 1 or result.recovered
    if is_news or (result.outcome is not Outcome.PASSED and _has_summary(run, store)):
        marks.add("run", run.id)
    marks.schedule_settling(at_once=run.watched and _may_open_an_incident(result, branch, store))


def record_attempt(attempt: Attempt, store: Store, forge: Forge, outbox: Outbox) -> None:
    run, branch = attempt.run, attempt.run.scope.name
    marks, key = Marks(run.scope, store, outbox), padded(run.id, attempt.number)
    if attempt.has_failed:  # it comes twice if its jobs could not be listed at first
        store.attempts().update(key, lambda known: _newer(known, attempt))
    else:
        store.attempts().put(key, attempt)
    if run.watched:
        if (seq := CommitHistory(branch, store, forge, marks).place_of(run.sha, run.created_at)) is None:
            _held_attempts(branch, run.sha, store).update(key, lambda known: _newer(known, attempt))
        else:
            _add_to_workflow(attempt, seq, store, marks)
    has_comment = run.pull and store.pulls().get(padded(run.pull.number))
    if attempt.has_failed or attempt.number > 1 or has_comment or _has_summary(run, store):
        marks.add("run", run.id)
    marks.schedule_settling(at_once=run.watched and attempt.has_broken_workflow)


def record_answer(answer: ResultsNoted | JobsListed, store: Store, outbox: Outbox) -> None:
    """Store what a look-up found. It has waited already, so it is settled at once."""
    marks = Marks(answer.scope, store, outbox)
    marks.load(limit=1)  # an interrupted try may have stored the answer and its marks
    if isinstance(answer, JobsListed):
        marks.add("workflow", answer.workflow_id)
    else:
        note_results(answer.notes, answer.branch, store, outbox, marks)
    marks.schedule_settling(at_once=True)


def place_held(branch: str, store: Store, marks: Marks) -> None:
    """Add the results and attempts of the commits that have got a place since those arrived."""
    for [mark] in while_time_lasts(marks.of("held"), 1, store.now):
        commit = store.commits().get(f"{mark.name}#{branch}")
        if commit is None or commit.seq is None or _place_held(commit.sha, commit.seq, branch, store, marks):
            marks.erase([mark])


def _place_held(sha: str, seq: int, branch: str, store: Store, marks: Marks) -> bool:
    """Return False if time ran out."""
    results, attempts = _held_results(branch, sha, store), _held_attempts(branch, sha, store)
    left = results.items()
    for keys in while_time_lasts(list(left), _HELD_AT_A_TIME, store.now):
        for result in map(left.pop, keys):
            add_to_timeline(result, seq, branch, store, marks)
            marks.add("run", *([result.run_id] if result.outcome is Outcome.FAILED else []))
        results.write_many(deletes=keys)
    if left:
        return False
    for key, attempt in attempts.items().items():
        _add_to_workflow(attempt, seq, store, marks)
        attempts.delete(key)
    return True


def _may_open_an_incident(result: Result, branch: str, store: Store) -> bool:
    """Whether it fails with a cause that has no open incident. Only later changes may wait."""
    if result.outcome is not Outcome.FAILED or result.bad_runner:
        return False
    budget = f"urgent#{result.run_id}#{result.attempt}"
    if not store.spend(budget, on=str(result.job_id), limit=_MOST_URGENT_FAILURES):
        return False
    keys = keys_of([result], family_key(result.workflow_id, result.name))
    causes = store.cause_states(branch).get_many(keys).values()
    return sum(cause.is_open for cause in causes) < len(keys)


def _add_to_workflow(attempt: Attempt, seq: int, store: Store, marks: Marks) -> None:
    run, branch = attempt.run, attempt.run.scope.name
    attempts = store.workflow_attempts(branch, run.workflow_id)
    attempts.update(padded(seq, run.number), lambda known: _newer(known, attempt))
    file_key = family_key(run.workflow_id, WORKFLOW_FILE_JOB)
    if attempt.has_broken_workflow and (result := workflow_file_result(attempt)):
        known_family(result, branch, store)
    if store.families(branch).get(file_key):
        marks.add("family", file_key)
    if store.troubles(branch).query(f"{run.workflow_id}-", limit=1):
        marks.add("workflow", run.workflow_id)


def _newer(known: Attempt | None, attempt: Attempt) -> Attempt:
    """Return the later attempt, or of two copies of one attempt, the one with a job list."""
    return max(attempt, known or attempt, key=lambda each: (each.number, each.jobs is not None))


def _has_summary(run: Run, store: Store) -> bool:
    return bool(store.summaries().query(padded(run.id), limit=1))


def _held_results(branch: str, sha: str, store: Store) -> Collection[Result]:
    """Of a commit with no place. It may get one when GitHub answers, or when a force push is undone."""
    return store.open(registry.UNPLACED, Result, branch, sha)


def _held_attempts(branch: str, sha: str, store: Store) -> Collection[Attempt]:
    return store.open(registry.UNPLACED_ATTEMPTS, Attempt, branch, sha)
