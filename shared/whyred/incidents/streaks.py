"""Reds in a row."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from whyred.config.schema import Thresholds
from whyred.incidents.absence import Absence, absence_of
from whyred.incidents.shown import MOST_STARTED, keys_of
from whyred.incidents.timeline import Lane, Reading
from whyred.model.family import Point, Span, Streak, Trouble
from whyred.model.repository import Branch


def derive_streak(
    lane: Lane, branch: str, spans: Sequence[Span], begun_earlier: Streak | None, stale: timedelta
) -> Streak | None:
    """The reds since the lane last passed, if it is red."""
    streak, last_good = begun_earlier, None
    for reading in lane.readings:
        if reading.failed:
            streak = _with_red(streak, lane, reading, branch, last_good)
        elif reading.is_green and streak and _is_hollow(reading, streak, spans, stale):
            streak = streak.model_copy(update={"untested": True})
        elif reading.is_green:
            streak, last_good = None, reading.point
    return streak


def shown_streaks(troubles: Iterable[Trouble], branch: Branch, thresholds: Thresholds) -> list[Streak]:
    """Oldest first."""
    shown = [
        streak
        for trouble in troubles
        for streak in trouble.streaks
        if streak.failures >= thresholds.streak
        and branch.distance_to_head(streak.last_bad.seq) < thresholds.window_commits
    ]
    return sorted(shown, key=lambda streak: (streak.first_bad.seq, streak.family))


def _with_red(
    streak: Streak | None, lane: Lane, reading: Reading, branch: str, last_good: Point | None
) -> Streak:
    if streak and reading.point.order < streak.last_bad.order:  # counted before the window moved on
        return streak
    return Streak(
        family=lane.name,
        branch=branch,
        jobs=tuple(sorted({result.job for result in reading.failed})),
        first_bad=streak.first_bad if streak else reading.point,
        last_bad=reading.point,
        last_good=streak.last_good if streak else last_good,
        failures=streak.failures + (reading.point.order > streak.last_bad.order) if streak else 1,
        keys=tuple(sorted(keys_of(reading.failed, lane.key))[:MOST_STARTED]),
        cause=reading.failed[0].causes[0],
        latest=reading.failed[0].ref,
    )


def _is_hollow(reading: Reading, streak: Streak, spans: Sequence[Span], stale: timedelta) -> bool:
    """Green without the step that failed. After as long as an incident takes to go stale, that is the job."""
    if reading.point.at - streak.last_bad.at > stale:
        return False
    return any(
        absence_of(span, reading) is not Absence.CLEARED
        for span in spans
        if span.first.order <= streak.last_bad.order <= span.last.order
        and not (span.cleared and span.cleared.order <= reading.point.order)
    )
