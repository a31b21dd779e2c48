"""A family's spans and streaks, from a window of its newest results and what was known before it."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from whyred.incidents.spans import derive_spans
from whyred.incidents.streaks import derive_streak
from whyred.incidents.timeline import Lane, lanes_of
from whyred.model.family import FamilyState, Point, Span, Streak
from whyred.model.repository import Branch
from whyred.model.result import PlacedResult

_MOST_CARRIED_SPANS = 50

RunPlace = tuple[int, int]


def window_start(results: Sequence[PlacedResult]) -> RunPlace:
    return min(((result.seq, result.run_number) for result in results), default=(0, 0))


def precedes(point: Point, start: RunPlace) -> bool:
    return (point.seq, point.run_number) < start


def derive_family(
    key: str,
    results: Sequence[PlacedResult],
    before: FamilyState,
    branch: Branch,
    *,
    stale: timedelta,
    removed_at: datetime | None = None,
) -> FamilyState:
    """Within the window this is a function of the results alone; `before` supplies only what is older."""
    start = window_start(results)
    spans: list[Span] = []
    streaks: list[Streak] = []
    lanes = lanes_of(key, results)
    for lane in lanes:
        own = [span for span in before.spans if span.family_key == lane.key and branch.holds(span.first.seq)]
        carried = [
            span.model_copy(update={"cleared": None})
            for span in own
            if precedes(span.first, start) and not (span.cleared and precedes(span.cleared, start))
        ]
        known = {(span.key, span.id): span for span in own}
        derived = [
            _with_older_knowledge(span, known.get((span.key, span.id)), start)
            for span in derive_spans(lane, carried[-_MOST_CARRIED_SPANS:], stale)
        ]
        if removed_at and _has_not_run_since(lane, removed_at):
            gone = {"removed_at": removed_at, "steps": ()}
            spans += [span.model_copy(update=gone) if span.is_open else span for span in derived]
            continue
        spans += derived
        earlier = next((s for s in before.streaks if len(lanes) == 1 or s.family == lane.name), None)
        if streak := _streak(lane, derived, earlier, branch, start, stale):
            streaks.append(streak)
    return FamilyState(spans=tuple(spans), streaks=tuple(streaks))


def _has_not_run_since(lane: Lane, moment: datetime) -> bool:
    return all(reading.point.run_created_at < moment for reading in lane.readings)


def _streak(
    lane: Lane,
    spans: Sequence[Span],
    earlier: Streak | None,
    branch: Branch,
    start: RunPlace,
    stale: timedelta,
) -> Streak | None:
    carried = (
        earlier
        if earlier and precedes(earlier.first_bad, start) and branch.holds(earlier.first_bad.seq)
        else None
    )
    streak = derive_streak(lane, branch.name, spans, carried, stale)
    if (
        streak
        and earlier
        and not streak.last_good
        and earlier.last_good
        and precedes(earlier.last_good, start)
    ):
        return streak.model_copy(update={"last_good": earlier.last_good})
    return streak


def _with_older_knowledge(span: Span, known: Span | None, start: RunPlace) -> Span:
    """What led up to a span slides out of the window before the span does."""
    if known is None:
        return span
    if not span.last_good and known.last_good and precedes(known.last_good, start):
        span = span.model_copy(update={"last_good": known.last_good, "last_good_job": known.last_good_job})
    if known.earlier_runs > span.earlier_runs:
        history = {"earlier_runs": known.earlier_runs, "earlier_failures": known.earlier_failures}
        span = span.model_copy(update=history)
    return span
