"""Stores each fact, and marks what has to be derived again. The work is the same however long the history."""

from whyred.clock import timestamp
from whyred.incidents.families import family_key
from whyred.incidents.service.history import CommitHistory
from whyred.incidents.service.marks import Marks
from whyred.incidents.service.timelines import add_to_timeline, known_family
from whyred.incidents.workflow_file import WORKFLOW_FILE_JOB, workflow_file_result
from whyred.messages.deliveries import BranchPushed
from whyred.messages.outbox import Outbox
from whyred.model.result import Outcome, Result
from whyred.model.run import Attempt, Run, Scope
from whyred.ports.forge import Forge
from whyred.store.partitions import Store, padded


def record_push(push: BranchPushed, store: Store, forge: Forge, outbox: Outbox) -> None:
    marks = Marks(Scope(kind="branch", name=push.branch), store, outbox)
    marks.load()  # an interrupted try may have marked families before it moved the head
    CommitHistory(push.branch, store, forge, marks).follow(push)
    marks.schedule_settling()


def record_result(run: Run, result: Result, store: Store, forge: Forge, outbox: Outbox) -> None:
    marks = Marks(run.scope, store, outbox)
    brief = result.model_copy(update={"steps": (), "other_causes": ""})
    store.results(run.sha).put(padded(run.id, result.attempt, result.job_id), brief)
    if result.outcome in (Outcome.PASSED, Outcome.FAILED):
        if run.watched:
            history = CommitHistory(run.scope.name, store, forge, marks)
            if (seq := history.place_of(run.sha)) is None:
                history.hold(result)
            else:
                add_to_timeline(result, seq, run.scope.name, store, marks)
        elif run.pull:
            timeline = store.pull_timeline(family_key(result.workflow_id, result.name))
            timeline.put(f"{timestamp(result.finished_at)}#{result.job_id}", brief)
    is_news = result.outcome is Outcome.FAILED or result.attempt > 1 or result.recovered
    if is_news or (result.outcome is not Outcome.PASSED and _has_summary(run, store)):
        marks.add("run", run.id)
    marks.schedule_settling()


def record_attempt(attempt: Attempt, store: Store, forge: Forge, outbox: Outbox) -> None:
    run = attempt.run
    marks = Marks(run.scope, store, outbox)
    store.attempts().put(padded(run.id, attempt.number), attempt)
    if (
        run.watched
        and (seq := CommitHistory(run.scope.name, store, forge, marks).place_of(run.sha)) is not None
    ):
        _add_to_workflow(attempt, seq, store, marks)
    has_comment = run.pull and store.pulls().get(padded(run.pull.number))
    if attempt.has_failed or attempt.number > 1 or has_comment or _has_summary(run, store):
        marks.add("run", run.id)
    marks.schedule_settling()


def _add_to_workflow(attempt: Attempt, seq: int, store: Store, marks: Marks) -> None:
    run, branch = attempt.run, attempt.run.scope.name
    store.workflow_attempts(branch, run.workflow_id).update(
        padded(seq, run.number),
        lambda known: attempt if known is None or known.number < attempt.number else None,
    )
    file_key = family_key(run.workflow_id, WORKFLOW_FILE_JOB)
    if attempt.has_broken_workflow and (result := workflow_file_result(attempt)):
        known_family(result, branch, store)
    if store.families(branch).get(file_key):
        marks.add("family", file_key)
    if store.troubles(branch).query(f"{run.workflow_id}-", limit=1):
        marks.add("workflow", run.workflow_id)


def _has_summary(run: Run, store: Store) -> bool:
    return bool(store.summaries().query(padded(run.id), limit=1))
