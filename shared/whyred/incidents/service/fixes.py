"""Reads the green log that seems to end an incident: a step with `continue-on-error` passes regardless."""

from collections.abc import Iterator, Sequence

from whyred.category import Category
from whyred.errors import TryLater
from whyred.incidents.families import family_key
from whyred.incidents.service.timelines import timeline_key
from whyred.incidents.timeline import point_of
from whyred.model.family import FamilyState, Span
from whyred.model.result import Outcome, PlacedResult
from whyred.pipeline.workspace import Workspace

# Not the others: a job may well survive a failed download or a missing file.
_FATAL = (Category.TEST, Category.BUILD, Category.LINT, Category.DEPENDENCY)
_MOST_FAMILIES = 10  # of one incident
_MOST_SHARDS = 4


class Fixes:
    def __init__(self, branch: str, workspace: Workspace) -> None:
        self._branch, self._workspace = branch, workspace
        self._checked_families: dict[str, list[str]] = {}

    def disproved(
        self, results: Sequence[PlacedResult], before: FamilyState, after: FamilyState
    ) -> list[PlacedResult] | None:
        """The results with the errors that their logs show, if there are any. A log is read only once."""
        read: dict[int, PlacedResult] = {}
        for span in self._newly_fixed(before, after):
            for result in _clearing(span, results):
                if result.ignored is None and result.job_id not in read:
                    ignored = self._signatures_in_log(result)
                    # Once a job is known to ignore an error, only a log can show that it is gone.
                    ignored = _last_ignored(span, results) if ignored is None else ignored
                    read[result.job_id] = self._noted(result, ignored)
        if not any(result.ignored for result in read.values()):
            return None
        return [read.get(result.job_id, result) for result in results]

    def _newly_fixed(self, before: FamilyState, after: FamilyState) -> Iterator[Span]:
        known = {(span.key, span.id): span.cleared for span in before.spans}
        for span in after.spans:
            is_new = span.cleared and span.cleared != known.get((span.key, span.id))
            is_telling = span.cause.category in _FATAL and not span.cause.generic
            if is_new and is_telling and self._is_worth_a_log(span):
                yield span

    def _is_worth_a_log(self, span: Span) -> bool:
        if span.key not in self._checked_families:
            state = self._workspace.store.cause_states(self._branch).get(span.key)
            still_open = [episode for episode in state.episodes if not episode.ending] if state else []
            families = [entry.family for episode in still_open for entry in episode.affected]
            self._checked_families[span.key] = sorted(families)[:_MOST_FAMILIES]
        first = self._checked_families[span.key]
        return bool(first) and (len(first) < _MOST_FAMILIES or span.family <= first[-1])

    def _signatures_in_log(self, result: PlacedResult) -> tuple[str, ...] | None:
        """None if the log is not to be had."""
        # Imported here, since most cold starts of `track` never diagnose.
        from whyred.diagnosis.engine import diagnose

        try:
            log = self._workspace.logs.green(result.job_id, budget="fixes")
        except TryLater:
            return None
        if log is None:
            return None
        rules = self._workspace.config.diagnosis.compiled()
        diagnosis = diagnose(log, rules=rules, excerpts=0, every_finding=True)
        if diagnosis.wants_baseline:  # a line that merely looks like an error
            return ()
        return tuple(failure.signature for failure in diagnosis.failures if failure.category in _FATAL)

    def _noted(self, result: PlacedResult, ignored: tuple[str, ...]) -> PlacedResult:
        result = result.model_copy(update={"ignored": ignored})
        timeline = self._workspace.store.timeline(self._branch, family_key(result.workflow_id, result.name))
        timeline.put(timeline_key(result), result)
        return result


def _clearing(span: Span, results: Sequence[PlacedResult]) -> list[PlacedResult]:
    """The shards that had the error come first."""
    order = span.cleared and span.cleared.order
    passes = (r for r in results if r.outcome is Outcome.PASSED and point_of(r).order == order)
    return sorted(passes, key=lambda result: result.job not in span.jobs)[:_MOST_SHARDS]


def _last_ignored(span: Span, results: Sequence[PlacedResult]) -> tuple[str, ...]:
    since = (r.ignored for r in reversed(results) if r.ignored and point_of(r).order > span.last.order)
    return next(since, ())
