"""Derives a family's spans and streaks from a window of its newest results and what was known before."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from whyred.incidents.shards import NO_RULES, ShardRules
from whyred.incidents.spans import derive_spans
from whyred.incidents.streaks import derive_streak
from whyred.incidents.timeline import Series, key_of, point_of, run_place_of, series_of
from whyred.model.family import Family, FamilyState, Order, Point, RunPlace, Span, Streak, Trouble
from whyred.model.repository import Branch
from whyred.model.result import Outcome, PlacedResult

_MOST_CARRIED_SPANS = 50


class SpanChange(NamedTuple):
    before: Span | None
    after: Span | None

    @property
    def span(self) -> Span:
        """The span as it is, or as it was if it is gone."""
        return next(span for span in (self.after, self.before) if span)

    @property
    def changes_verdicts(self) -> bool:
        before, after = self
        return not before or not after or (before.cleared, before.lapsed) != (after.cleared, after.lapsed)


@dataclass(frozen=True)
class FamilyChange:
    """A family's state before and after it was derived from `results`."""

    family: Family
    results: list[PlacedResult]
    before: FamilyState
    after: FamilyState

    def span_changes(self) -> Iterator[SpanChange]:
        before = {(span.key, span.id): span for span in self.before.spans}
        for span in self.after.spans:
            if (old := before.pop((span.key, span.id), None)) != span:
                yield SpanChange(old, span)
        start = window_start(self.results)
        for old in before.values():
            # An older one has only left the window, and remains true.
            if not precedes(old.first, start):
                yield SpanChange(old, None)

    def trouble(self, rules: ShardRules) -> Trouble | None:
        if not self.results or not (self.after.streaks or any(span.is_open for span in self.after.spans)):
            return None
        has_passed = any(result.outcome is Outcome.PASSED for result in self.results)
        newest = (series.results[-1:] for series in series_of(self.family.key, self.results, rules))
        uncounted = (
            each.results[-1] for one in newest for each in one if each.total_guessed and not each.failed
        )
        return Trouble(
            family_key=self.family.key,
            workflow_id=self.family.workflow_id,
            events=tuple(sorted({result.event for result in self.results})),
            job_name=self.results[-1].name,
            last=point_of(self.results[-1]),
            born_red=None if has_passed else point_of(self.results[0]),
            streaks=self.after.streaks,
            uncounted=next(map(key_of, uncounted), None),
        )

    def updated_family(self, *, troubled: bool) -> Family:
        ends = [(span.cleared or span.last).order for span in self.after.spans]
        removed_at = self.family.removed_at
        is_back = removed_at and any(result.run_created_at >= removed_at for result in self.results)
        fields = {
            "troubled": troubled,
            "last_trouble": max(ends, default=self.family.last_trouble),
            "removed_at": None if is_back else removed_at,
        }
        return self.family.model_copy(update=fields)


def window_start(results: Sequence[PlacedResult]) -> RunPlace:
    return min(map(run_place_of, results), default=(0, 0))


def precedes(point: Point, start: RunPlace) -> bool:
    return point.run_place < start


def derive_family(
    key: str,
    results: Sequence[PlacedResult],
    before: FamilyState,
    branch: Branch,
    *,
    stale: timedelta,
    removed_at: datetime | None = None,
    rules: ShardRules = NO_RULES,
) -> FamilyState:
    """Within the window this is a function of the results alone. `before` supplies only what is older."""
    start, every = window_start(results), series_of(key, results, rules)
    failures = {each.point.order for series in every for each in series.results if each.failed}
    late = {order for order in failures - set(before.counted) if before.counted and order > before.counted[0]}
    spans: list[Span] = []
    streaks: list[Streak] = []
    for series in every:
        own = [span for span in before.spans if len(every) == 1 or span.family_key == series.key]
        derived = _spans(series, [span for span in own if branch.holds(span.first.seq)], start, stale, late)
        if removed_at and all(each.point.run_created_at < removed_at for each in series.results):
            spans += [_removed(span, removed_at) for span in derived]
            continue
        spans += derived
        earlier = next((s for s in before.streaks if len(every) == 1 or s.family == series.name), None)
        if streak := _streak(series, derived, earlier, branch, start, stale, late):
            streaks.append(streak)
    is_failing = streaks or any(span.is_open for span in spans)
    return FamilyState(
        spans=tuple(spans), streaks=tuple(streaks), counted=tuple(sorted(failures)) if is_failing else ()
    )


def _spans(
    series: Series, before: Sequence[Span], start: RunPlace, stale: timedelta, late: set[Order]
) -> list[Span]:
    carried = [
        span.model_copy(update={"cleared": None})
        for span in before
        if precedes(span.first, start) and not _was_cleared_before(span, start)
    ]
    known = {(span.key, span.id): span for span in before}
    reopened = {identity: span.reopened_at for identity, span in known.items() if span.reopened_at}
    derived = derive_spans(series, carried[-_MOST_CARRIED_SPANS:], stale, late=late, reopened=reopened)
    return [_with_older_knowledge(span, known.get((span.key, span.id)), start) for span in derived]


def _was_cleared_before(span: Span, start: RunPlace) -> bool:
    return span.cleared is not None and precedes(span.cleared, start) and span.may_end_at(span.cleared.at)


def _removed(span: Span, at: datetime) -> Span:
    if not span.is_open or not span.may_end_at(at):
        return span
    return span.model_copy(update={"removed_at": at, "steps": ()})


def _streak(
    series: Series,
    spans: Sequence[Span],
    earlier: Streak | None,
    branch: Branch,
    start: RunPlace,
    stale: timedelta,
    late: set[Order],
) -> Streak | None:
    is_carried = earlier and precedes(earlier.first_bad, start) and branch.holds(earlier.first_bad.seq)
    streak = derive_streak(series, branch.name, spans, earlier if is_carried else None, stale, late)
    last_good = earlier.last_good if earlier else None
    if streak and not streak.last_good and last_good and precedes(last_good, start):
        return streak.model_copy(update={"last_good": last_good})
    return streak


def _with_older_knowledge(span: Span, known: Span | None, start: RunPlace) -> Span:
    """Keep what led up to a span, which slides out of the window before the span does."""
    if known is None:
        return span
    if not span.last_good and known.last_good and precedes(known.last_good, start):
        span = span.model_copy(update={"last_good": known.last_good, "last_good_job": known.last_good_job})
    if known.earlier_runs > span.earlier_runs:
        history = {"earlier_runs": known.earlier_runs, "earlier_failures": known.earlier_failures}
        span = span.model_copy(update=history)
    return span
