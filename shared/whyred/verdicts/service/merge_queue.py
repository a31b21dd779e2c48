"""Follows a branch's merge queue: keeps its runs, its incident, and the results of what it merged."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from whyred.config.schema import Config
from whyred.hashing import short_hash
from whyred.incidents.service.standalone import keep_incident, review_later
from whyred.incidents.standalone import Occurrence, ended, standalone_incident
from whyred.messages.outbox import Outbox
from whyred.messages.queue_and_runners import QueueRunChanged
from whyred.messages.work import AttemptFinished, ResultFound, SettleDue
from whyred.model.base import Model
from whyred.model.incident import Ending, Incident, IncidentKind
from whyred.model.merge_queue import QueueRun
from whyred.model.result import Outcome, Result
from whyred.model.run import Attempt, Run, Scope
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import Store, padded
from whyred.verdicts.merge_queue import (
    Blockage,
    QueueContext,
    QueueEntry,
    entries_of,
    find_blockages,
    with_attempt,
    with_result,
)

_WINDOW = 200  # the newest runs, from which the queue's state is derived
_MOST_LISTED = 5000
_MOST_AHEAD = 5
_MOST_MERGED_AT_ONCE = 20
_RESULTS_ARRIVE_IN = timedelta(minutes=2)  # a merge follows its run's end before all its results are in
_REVIEW_EVERY = timedelta(minutes=15)


class BlockageRef(Model):
    incident_id: str
    last_run: int


def pass_to_queue(run: Run, news: Result | Attempt, outbox: Outbox) -> None:
    """Tell the queue's writer of a failed job or a finished attempt, if the run is one of the queue's."""
    if run.pull is None or not run.is_queued:
        return
    message = QueueRunChanged(**outbox.envelope, branch=run.pull.base_branch, run=run)
    if isinstance(news, Attempt):
        message = message.model_copy(update={"attempt": news.model_copy(update={"jobs": None})})
    elif news.outcome is Outcome.FAILED:
        message = message.model_copy(update={"result": news.model_copy(update={"steps": ()})})
    else:
        return
    outbox.to_track(message, Scope(kind="queue", name=run.pull.base_branch))


def note_push(branch: str, store: Store, outbox: Outbox) -> None:
    """A push to a branch that has a queue is how an entry is merged."""
    if _runs(store, branch).query(descending=True, limit=1):
        _review_once_results_are_in(branch, outbox)


def queue_entries(store: Store, branch: str, since: datetime) -> list[QueueEntry]:
    runs = _runs(store, branch).query(descending=True, limit=_MOST_LISTED)
    return [entry for entry in entries_of(runs) if entry.queued_at >= since]


def queue_context(store: Store, run: Run) -> QueueContext:
    if run.pull is None:
        return QueueContext(run)
    branch = run.pull.base_branch
    refs = _blockages(store, branch).query(last=padded(run.id), descending=True, limit=1)
    blockages = [found for ref in refs if (found := store.incidents().get(ref.incident_id))]
    blockages = [incident for incident in blockages if incident.ending is not Ending.WITHDRAWN]
    if not run.is_queued:
        return QueueContext(run, blockages)
    earlier = _runs(store, branch).query(last=padded(run.id), descending=True, limit=_WINDOW)
    passing = {
        each.run.sha: each for each in earlier if each.run.workflow_id == run.workflow_id and each.passed
    }
    ahead, sha = list[int](), run.pull.base_sha
    while (entry := passing.get(sha)) and not entry.was_over_by(run.created_at) and len(ahead) < _MOST_AHEAD:
        ahead, sha = [*ahead, entry.pull], entry.base_sha
    builds_on = next((each.pull for each in earlier if each.run.sha == run.pull.base_sha), None)
    passed_alone = bool(ahead) and _passed_alone(store, run)
    return QueueContext(run, blockages, ahead, passed_alone=passed_alone, builds_on=builds_on)


def _passed_alone(store: Store, queued: Run) -> bool:
    runs = store.pull_runs(queued.pull.number).query(descending=True, limit=_WINDOW) if queued.pull else []
    own = next((run for run in runs if run.workflow_id == queued.workflow_id and not run.is_queued), None)
    attempts = store.attempts().query(padded(own.id), descending=True, limit=1) if own else []
    return any(attempt.has_passed for attempt in attempts)


class MergeQueue:
    """Only the queue's own scope may use it."""

    def __init__(self, branch: str, store: Store, config: Config, outbox: Outbox) -> None:
        self._branch, self._store, self._config, self._outbox = branch, store, config, outbox
        self._runs, self._blockages = _runs(store, branch), _blockages(store, branch)

    def record(self, change: QueueRunChanged) -> None:
        repository = self._outbox.repository
        if not self._config.settings_of(*repository.names).watches(self._branch, repository.default_branch):
            return
        run = self._runs.get(padded(change.run.id)) or QueueRun(run=change.run)
        run = with_result(run, change.result) if change.result else run
        run = with_attempt(run, change.attempt) if change.attempt else run
        self._runs.put(padded(change.run.id), run)
        runs = self._runs.query(descending=True, limit=_WINDOW)
        self._keep_incidents(runs)
        if run.passed:
            _review_once_results_are_in(self._branch, self._outbox)  # its push may have come first
            self._review_pulls([each for each in runs if each.base_sha == run.run.sha and each.failures])

    def review(self) -> None:
        runs = self._runs.query(descending=True, limit=_WINDOW)
        self._keep_incidents(runs)
        passed = [each for each in runs if each.passed and not each.merged]
        commits = self._store.commits().get_many(f"{each.run.sha}#{self._branch}" for each in passed)
        on_branch = {commit.sha for commit in commits.values() if commit.seq is not None}
        merged = [each for each in passed if each.run.sha in on_branch]
        for each in merged[:_MOST_MERGED_AT_ONCE]:
            self._carry_results(each)
            self._runs.put(padded(each.run.id), each.model_copy(update={"merged": True}))
        if merged[_MOST_MERGED_AT_ONCE:]:
            self._outbox.request_review(Scope(kind="queue", name=self._branch))

    def _carry_results(self, merged: QueueRun) -> None:
        """Give a merged commit the queue's results, unless the workflow also runs on each push."""
        store, outbox = self._store, self._outbox
        recent = store.workflow_attempts(self._branch, merged.run.workflow_id).query(
            descending=True, limit=10
        )
        attempt = store.attempts().get(padded(merged.run.id, merged.attempt))
        if attempt is None or any(each.run.is_for_push for each in recent):
            return
        run = merged.run.model_copy(update={"watched": True, "branch": self._branch, "pull": None})
        results = [
            ResultFound(**outbox.envelope, run=run, result=result.model_copy(update={"branch": self._branch}))
            for result in store.results(run.sha).query(padded(run.id))
            if result.outcome is Outcome.PASSED
        ]
        finished = AttemptFinished(**outbox.envelope, attempt=attempt.model_copy(update={"run": run}))
        outbox.all_to_track([*results, finished], run.scope)

    def _keep_incidents(self, runs: Sequence[QueueRun]) -> None:
        oldest = min((each.run.id for each in runs), default=0)
        stored = self._blockages.items(descending=True, limit=10)
        unmatched = {key: ref for key, ref in stored.items() if ref.last_run >= oldest}
        for blockage in find_blockages(runs, self._config.thresholds.queue_entries):
            first, last = blockage.failed[0].run.id, blockage.failed[-1].run.id
            key = next((k for k, ref in unmatched.items() if int(k) <= last and ref.last_run >= first), None)
            if key or not self._is_branch_broken_by(blockage):
                self._keep(blockage, key, unmatched.pop(key) if key else None, oldest)
        for key, ref in unmatched.items():
            if incident := self._store.incidents().get(ref.incident_id):
                self._keep_unproven(incident, is_whole=int(key) >= oldest)

    def _keep(self, blockage: Blockage, key: str | None, known: BlockageRef | None, oldest: int) -> None:
        store, first = self._store, blockage.failed[0].run.id
        ref = BlockageRef(
            incident_id=known.incident_id if known else short_hash(f"{store.repository} queue {first}", 8),
            last_run=blockage.failed[-1].run.id,
        )
        is_cut = key is not None and int(key) < oldest  # its first runs have left the window
        before = store.incidents().get(ref.incident_id) if known else None
        if before and before.ending and is_cut:
            return
        incident = self._incident(ref.incident_id, blockage)
        if before and is_cut:
            incident = incident.model_copy(update={"began": before.began, "first_bad": before.first_bad})
        if not keep_incident(incident, store, self._config, self._outbox).ending:
            review_later(Scope(kind="queue", name=self._branch), _REVIEW_EVERY, store, self._outbox)
        place = key if key and is_cut else padded(first)
        if (place, ref) != (key, known):
            # The pull requests read it, so it is stored first; `last_run` tells a retry whom it still owes.
            self._blockages.put(
                place, ref.model_copy(update={"last_run": known.last_run if known else first})
            )
            told = known.last_run if known and place == key else 0
            self._review_pulls([each for each in blockage.failed if each.run.id > told or told == first])
            self._blockages.write_many({place: ref}, deletes=[key] if key else [])

    def _keep_unproven(self, incident: Incident, *, is_whole: bool) -> None:
        """A late result showed that the queue was never blocked, or the failures have left the window."""
        if incident.ending is None:
            over = ended(incident, Ending.WITHDRAWN if is_whole else Ending.STALE, self._store.now())
            keep_incident(over, self._store, self._config, self._outbox)

    def _is_branch_broken_by(self, blockage: Blockage) -> bool:
        """Then the branch's own incident has told of the cause, and one cause gets one post."""
        began = blockage.failed[0].run.created_at
        return any(
            incident.kind is IncidentKind.BREAK
            and {*blockage.causes} <= {*incident.keys}
            and (incident.ended_at is None or incident.ended_at > began)
            for incident in self._store.live_incidents(self._branch).query()
        )

    def _incident(self, incident_id: str, blockage: Blockage) -> Incident:
        failures = [
            (each, found)
            for each in blockage.failed
            for key in blockage.causes
            if (found := each.failure(key))
        ]
        leading = next(found for _, found in failures if found.cause.signature == blockage.causes[0])
        now = self._store.now()
        incident = standalone_incident(
            incident_id,
            IncidentKind.MERGE_QUEUE,
            leading.cause,
            [Occurrence(job, each.run, found.at) for each, found in failures for job in found.jobs],
            repository=self._outbox.repository,
            branch=self._branch,
            now=now,
        )
        entries = len({each.pull for each in blockage.failed})
        incident = incident.model_copy(
            update={"keys": blockage.causes, "failures": entries, "step": leading.step}
        )
        if blockage.passed:
            return ended(incident, Ending.FIXED, blockage.passed.finished_at or now)
        stale_at = incident.last_seen.at + timedelta(days=self._config.thresholds.stale_days)
        return ended(incident, Ending.STALE, stale_at) if now >= stale_at else incident

    def _review_pulls(self, runs: Sequence[QueueRun]) -> None:
        for number in sorted({each.pull for each in runs}):
            self._outbox.request_review(Scope(kind="pull", name=str(number)))


def _review_once_results_are_in(branch: str, outbox: Outbox) -> None:
    review = SettleDue(**outbox.envelope, scope=Scope(kind="queue", name=branch), review=True)
    outbox.to_download(review, delay=int(_RESULTS_ARRIVE_IN.total_seconds()))


def _runs(store: Store, branch: str) -> Collection[QueueRun]:
    return store.open(registry.QUEUE_RUNS, QueueRun, branch)


def _blockages(store: Store, branch: str) -> Collection[BlockageRef]:
    return store.open(registry.QUEUE_BLOCKAGES, BlockageRef, branch)
