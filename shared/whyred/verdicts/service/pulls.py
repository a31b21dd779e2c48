"""Derives a pull request's present state from its newest runs."""

from whyred.config.schema import Config
from whyred.messages.notices import PullChanged
from whyred.messages.outbox import Outbox
from whyred.model.run import PullState, Run
from whyred.store.partitions import Store, padded

_MOST_RUNS = 100


def current_runs(number: int, store: Store) -> list[Run]:
    """Return each workflow's newest run on the newest commit, and in the merge queue since; newest first."""
    runs = store.pull_runs(number).query(descending=True, limit=_MOST_RUNS)
    head = next((run for run in runs if not run.is_queued), None)
    queued = next((run for run in runs if run.is_queued), None)
    shas = {head and head.sha, queued.sha if queued and (head is None or queued.id > head.id) else None}
    newest = {(run.workflow_id, run.event): run for run in reversed(runs) if run.sha in shas}
    return sorted(newest.values(), key=lambda run: -run.id)


def settle_pull(number: int, store: Store, config: Config, outbox: Outbox) -> None:
    runs = current_runs(number, store)
    latest = [
        summary
        for run in runs
        for summary in store.summaries().query(padded(run.id), descending=True, limit=1)
    ]
    summaries = tuple(s for s in latest if s.causes and not s.superseded and not s.tolerated)
    known = store.pulls().get(padded(number))
    if not runs or (known is None and not summaries):
        return
    state = PullState(
        number=number,
        sha=next((run.sha for run in runs if not run.is_queued), runs[0].sha),
        summaries=summaries,
        running=tuple(sorted({run.workflow for run in runs if _is_running(run, store)})),
        updated_at=known.updated_at if known else store.now(),
    )
    if state != known:
        store.pulls().put(padded(number), state.model_copy(update={"updated_at": store.now()}))
    if config.github.pull_comments:
        outbox.to_notify(PullChanged(**outbox.envelope, number=number))


def _is_running(run: Run, store: Store) -> bool:
    finished = store.attempts().query(padded(run.id), descending=True, limit=1)
    if not finished:
        return True
    newest = store.results(run.sha).query(padded(run.id), descending=True, limit=1)
    return bool(newest) and newest[0].attempt > finished[0].number
