"""A pull request's present state, and which pull requests a change elsewhere concerns."""

from collections.abc import Iterable
from datetime import timedelta

from whyred.config.schema import Config
from whyred.messages.notices import PullChanged
from whyred.messages.outbox import Outbox
from whyred.model.family import Point
from whyred.model.run import PullState, Run, Scope
from whyred.store.partitions import Store, padded

_MOST_RUNS = 100
_MOST_PULLS = 100
_MOST_STACKED = 20
_REVISED_FOR = timedelta(days=3)


def current_runs(number: int, store: Store) -> list[Run]:
    """Each workflow's newest run on the newest commit, and those of the merge queue since; newest first."""
    runs = store.pull_runs(number).query(descending=True, limit=_MOST_RUNS)
    head = next((run for run in runs if run.event != "merge_group"), None)
    queued = next((run for run in runs if run.event == "merge_group"), None)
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
        sha=next((run.sha for run in runs if run.event != "merge_group"), runs[0].sha),
        summaries=summaries,
        running=tuple(sorted({run.workflow for run in runs if _is_running(run, store)})),
        updated_at=known.updated_at if known else store.now(),
    )
    if state != known:
        store.pulls().put(padded(number), state.model_copy(update={"updated_at": store.now()}))
    if config.github.pull_comments:
        outbox.to_notify(PullChanged(**outbox.envelope, number=number))


def review_pulls_that_saw(
    key: str, store: Store, outbox: Outbox, *, since: Point | None = None, besides: Scope | None = None
) -> None:
    """Has their verdicts revised; with `since`, only of those that may have built on that point."""
    numbers = {
        sighting.pull
        for sighting in store.sightings(key).query(descending=True, limit=_MOST_PULLS)
        if sighting.pull
        and store.now() - sighting.at < _REVISED_FOR
        and (
            since is None
            or sighting.run_created_at >= since.run_created_at
            or (sighting.seq or 0) >= since.seq
        )
    }
    for scope in (Scope(kind="pull", name=str(number)) for number in sorted(numbers)):
        if scope != besides:
            outbox.request_review(scope)


def review_pulls_stacked_on(run: Run, keys: Iterable[str], store: Store, outbox: Outbox) -> None:
    """Those that failed the same way before the results of their base, this run's commit, were in."""
    run_ids = {
        sighting.job.run_id
        for key in keys
        for sighting in store.sightings(key).query(first=padded(run.id + 1), limit=_MOST_STACKED)
        if sighting.pull and sighting.seq is None and not sighting.inherited
    }
    for run_id in sorted(run_ids):
        later = store.runs().get(padded(run_id))
        if later and later.pull and later.pull.base_sha == run.sha and later.scope != run.scope:
            outbox.request_review(later.scope)


def _is_running(run: Run, store: Store) -> bool:
    finished = store.attempts().query(padded(run.id), descending=True, limit=1)
    if not finished:
        return True
    newest = store.results(run.sha).query(padded(run.id), descending=True, limit=1)
    return bool(newest) and newest[0].attempt > finished[0].number
