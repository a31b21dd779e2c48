"""Counts a family's failures in a row."""

from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta

from whyred.config.schema import Thresholds
from whyred.incidents.absence import Absence, absence_of
from whyred.incidents.shown import MOST_STARTED, keys_of
from whyred.incidents.timeline import FamilyResult, Series
from whyred.model.family import Order, Point, Span, Streak, Trouble
from whyred.model.repository import Branch


def derive_streak(
    series: Series,
    branch: str,
    spans: Sequence[Span],
    begun_earlier: Streak | None,
    stale: timedelta,
    late: Collection[Order] = (),
) -> Streak | None:
    """Return the failures since the last pass. `late` are those that `begun_earlier` has not counted yet."""
    streak, last_good = begun_earlier, None
    for current in series.results:
        if current.failed and streak and current.point.order < streak.last_bad.order:
            # The streak began before the window, and has come this far.
            streak = streak.model_copy(update={"failures": streak.failures + (current.point.order in late)})
        elif current.failed:
            streak = _with_failure(streak, series, current, branch, last_good)
        elif current.is_green and streak and _is_untested(current, streak, spans, stale):
            streak = streak.model_copy(update={"untested": True})
        elif current.is_green:
            streak, last_good = None, current.point
    return streak


def shown_streaks(troubles: Iterable[Trouble], branch: Branch, thresholds: Thresholds) -> list[Streak]:
    """Return the streaks that are long and recent enough to show, oldest first."""
    shown = [
        streak
        for trouble in troubles
        for streak in trouble.streaks
        if streak.failures >= thresholds.streak
        and branch.distance_to_head(streak.last_bad.seq) < thresholds.window_commits
    ]
    return sorted(shown, key=lambda streak: (streak.first_bad.seq, streak.family))


def _with_failure(
    streak: Streak | None, series: Series, current: FamilyResult, branch: str, last_good: Point | None
) -> Streak:
    return Streak(
        family=series.name,
        branch=branch,
        jobs=tuple(sorted({result.job for result in current.failed})),
        first_bad=streak.first_bad.seen_by(current.point.at) if streak else current.point,
        last_bad=current.point,
        last_good=streak.last_good if streak else last_good,
        failures=streak.failures + (current.point.order > streak.last_bad.order) if streak else 1,
        keys=tuple(sorted(keys_of(current.failed, series.key))[:MOST_STARTED]),
        cause=current.failed[0].causes[0],
        latest=current.failed[0].ref,
    )


def _is_untested(current: FamilyResult, streak: Streak, spans: Sequence[Span], stale: timedelta) -> bool:
    """Whether the job is green without the step that failed.

    Once that has lasted as long as an incident takes to go stale, it is simply how the job is now.
    """
    if current.point.at - streak.last_bad.at > stale:
        return False
    return any(
        absence_of(span, current) is not Absence.CLEARED
        for span in spans
        if span.first.order <= streak.last_bad.order <= span.last.order
        and not (span.cleared and span.cleared.order <= current.point.order)
    )
