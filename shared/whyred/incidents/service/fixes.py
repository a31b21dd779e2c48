"""Checks the log of a pass that would end an incident, in case the job only ignores the error.

`track` asks for the check with `FixChecks`, and `download` reads the log with `read_green_logs`.
"""

from collections.abc import Iterator
from datetime import timedelta

from whyred.config.schema import Config
from whyred.errors import TryLater
from whyred.incidents.family_state import FamilyChange
from whyred.incidents.fixes import FATAL_CATEGORIES, NoLogNeeded, assumed_ignored, logs_to_read, newly_cleared
from whyred.incidents.timeline import key_of
from whyred.logs.service.job_logs import JobLogs
from whyred.messages.lookups import GreenLogsWanted, ResultsNoted
from whyred.messages.outbox import Outbox
from whyred.model.family import ResultNote
from whyred.model.incident import CauseState
from whyred.model.result import Result
from whyred.store.partitions import Store

_LONGEST_WAIT = timedelta(minutes=2)  # for the logs; then the pass is taken at its word


class FixChecks:
    def __init__(self, branch: str, store: Store, outbox: Outbox) -> None:
        self._branch, self._store, self._outbox = branch, store, outbox
        self._causes: dict[str, CauseState | None] = {}

    def ask(self, change: FamilyChange) -> bool:
        """Ask for the logs that the change depends on, and return whether there are any."""
        if not (assumed := tuple({note.result: note for note in self._unread(change)}.values())):
            return False
        envelope, branch = self._outbox.envelope, self._branch
        self._outbox.to_download(
            GreenLogsWanted(**envelope, branch=branch, assumed=assumed, asked_at=self._store.now())
        )
        # This answer comes even if reading the logs never ends.
        fallback = ResultsNoted(**envelope, branch=branch, notes=assumed)
        self._outbox.to_download(fallback, delay=_LONGEST_WAIT.seconds)
        return True

    def _unread(self, change: FamilyChange) -> Iterator[ResultNote]:
        spans = newly_cleared(change.before, change.after)
        unknown = {span.key for span in spans} - self._causes.keys()
        self._causes |= dict.fromkeys(unknown) | self._store.cause_states(self._branch).get_many(unknown)
        for span in spans:
            wanted = logs_to_read(span, self._causes[span.key], change.results)
            for result in () if isinstance(wanted, NoLogNeeded) else wanted:
                ignored = assumed_ignored(span, change.results)
                yield ResultNote(result=key_of(result), ignored=ignored, is_assumed=True)


def read_green_logs(
    wanted: GreenLogsWanted, store: Store, config: Config, outbox: Outbox, logs: JobLogs
) -> None:
    notes = []
    for note in wanted.assumed:
        result = store.timeline(wanted.branch, note.result.family_key).get(note.result.timeline_key)
        try:
            ignored = _errors_in_log(result, wanted.branch, store, config, logs) if result else None
        except TryLater:
            if store.now() - wanted.asked_at < _LONGEST_WAIT:
                raise
            ignored = None
        notes.append(note if ignored is None else ResultNote(result=note.result, ignored=ignored))
    outbox.to_track(ResultsNoted(**outbox.envelope, branch=wanted.branch, notes=tuple(notes)), wanted.scope)


def _errors_in_log(
    result: Result, branch: str, store: Store, config: Config, logs: JobLogs
) -> tuple[str, ...] | None:
    """Return their signatures, or None if there is no log."""
    # Imported here, since most cold starts never diagnose.
    from whyred.diagnosis.engine import diagnose
    from whyred.ingest.signature_upgrade import SignatureUpgrade

    if (log := logs.green(result.job_id, budget="fixes")) is None:
        return None
    diagnosis = diagnose(log, rules=config.diagnosis.compiled(), excerpts=0, every_finding=True)
    if diagnosis.wants_baseline:  # a line that merely looks like an error
        return ()
    failures = SignatureUpgrade(store).continued(diagnosis.failures, result, branch)
    return tuple(failure.signature for failure in failures if failure.category in FATAL_CATEGORIES)
