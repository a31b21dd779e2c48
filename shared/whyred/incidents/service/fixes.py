"""Reads the green log that seems to end an incident."""

from collections.abc import Sequence

from whyred.config.schema import Config
from whyred.errors import TryLater
from whyred.incidents.families import family_key
from whyred.incidents.fixes import FATAL_CATEGORIES, NoLogNeeded, assumed_ignored, logs_to_read, newly_cleared
from whyred.incidents.service.timelines import timeline_key
from whyred.logs.service.job_logs import JobLogs
from whyred.model.family import FamilyState
from whyred.model.incident import CauseState
from whyred.model.result import PlacedResult
from whyred.store.partitions import Store


class Fixes:
    def __init__(self, branch: str, store: Store, config: Config, logs: JobLogs) -> None:
        self._branch, self._store, self._config, self._logs = branch, store, config, logs
        self._causes: dict[str, CauseState | None] = {}

    def disproved(
        self, results: Sequence[PlacedResult], before: FamilyState, after: FamilyState
    ) -> list[PlacedResult] | None:
        """Return the results with the errors that their logs show, if there are any."""
        read: dict[int, PlacedResult] = {}
        for span in newly_cleared(before, after):
            if span.key not in self._causes:
                self._causes[span.key] = self._store.cause_states(self._branch).get(span.key)
            wanted = logs_to_read(span, self._causes[span.key], results)
            for result in () if isinstance(wanted, NoLogNeeded) else wanted:
                if result.job_id not in read:
                    ignored = self._signatures_in_log(result)
                    ignored = assumed_ignored(span, results) if ignored is None else ignored
                    read[result.job_id] = self._noted(result, ignored)
        if not any(result.ignored for result in read.values()):
            return None
        return [read.get(result.job_id, result) for result in results]

    def _signatures_in_log(self, result: PlacedResult) -> tuple[str, ...] | None:
        """Return None if the log cannot be read."""
        # Imported here, since most cold starts of `track` never diagnose.
        from whyred.diagnosis.engine import diagnose

        try:
            log = self._logs.green(result.job_id, budget="fixes")
        except TryLater:
            return None
        if log is None:
            return None
        diagnosis = diagnose(log, rules=self._config.diagnosis.compiled(), excerpts=0, every_finding=True)
        if diagnosis.wants_baseline:  # a line that merely looks like an error
            return ()
        return tuple(each.signature for each in diagnosis.failures if each.category in FATAL_CATEGORIES)

    def _noted(self, result: PlacedResult, ignored: tuple[str, ...]) -> PlacedResult:
        result = result.model_copy(update={"ignored": ignored})
        timeline = self._store.timeline(self._branch, family_key(result.workflow_id, result.name))
        timeline.put(timeline_key(result), result)
        return result
