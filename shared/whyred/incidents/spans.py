"""Follows each cause through a lane's readings."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import timedelta
from itertools import groupby
from typing import Any

from whyred.category import Category
from whyred.incidents.absence import Absence, absence_of, may_have_hidden
from whyred.incidents.families import platform_of
from whyred.incidents.shown import Shown, cause_key, keys_of, shown_in_readings, to_start, with_uncovered_jobs
from whyred.incidents.timeline import Lane, Reading
from whyred.model.family import Span
from whyred.model.result import Cause

VARYING_IN_A_ROW = 4
_SHORT_LAPSE = 2  # results


def derive_spans(lane: Lane, begun_earlier: Iterable[Span], stale: timedelta) -> list[Span]:
    """`begun_earlier` are open spans whose first failure is older than the lane's readings."""
    spans = [_changed(span, checked=None, untested=None, removed_at=None) for span in begun_earlier]
    failures: Counter[str] = Counter()
    every = shown_in_readings(lane, (span.cause for span in spans))
    for index in _never_failing_alike(lane, every):
        failed = lane.readings[index].failed
        every[index][cause_key(Cause(), lane.key, "varying")] = Shown(failed[0].causes[0], 0, list(failed))
    for index, (reading, shown) in enumerate(zip(lane.readings, every, strict=True)):
        going_on = {span.key: span for span in spans if span.key in shown and _goes_on(span, reading, stale)}
        started = to_start(every, index, going_on)
        followed = with_uncovered_jobs({key: shown[key] for key in going_on} | started, reading.failed)
        for position, span in enumerate(spans):
            if not span.is_open:
                spans[position] = _cleared_sooner(span, reading)
            elif span.key not in shown:
                spans[position] = _without_sighting(span, reading)
            elif going_on.get(span.key) is span:
                spans[position] = _extended(span, reading, followed[span.key])
            else:
                spans[position] = _changed(span, lapsed=True)
        spans += [_started(key, followed[key], lane, every[:index], failures[key]) for key in started]
        failures.update({*shown, *keys_of(reading.retried, lane.key)})
    return [_changed(span, family=lane.name, steps=span.steps if span.is_open else ()) for span in spans]


def _goes_on(span: Span, reading: Reading, stale: timedelta) -> bool:
    was_forgotten = span.untested and reading.point.at - span.last.at > stale
    return span.is_open and (reading.point.order <= span.last.order or not (span.lapsed or was_forgotten))


def _never_failing_alike(lane: Lane, every: Sequence[Mapping[str, Shown]]) -> list[int]:
    """Long rows of reds that share no signature. The job is broken all the same, and must not go unheard."""

    def kind_if_alone(index: int) -> tuple[str | None, Category] | None:
        """One cause keeps its step and category; a build error and three outages are four causes."""
        neighbours = (*every[max(0, index - 1) : index], *every[index + 1 : index + 2])
        if not every[index] or not all(every[index].keys().isdisjoint(other) for other in neighbours):
            return None
        failed = lane.readings[index].failed[0]
        return failed.failed_step, failed.causes[0].category

    def novel(row: Sequence[int]) -> int:
        """Causes that have come and gone before are flakes that happen to follow one another."""
        if len(row) < VARYING_IN_A_ROW:
            return 0
        familiar = {key for shown in every[: row[0]] for key in shown}
        familiar |= keys_of((r for reading in lane.readings[: row[0]] for r in reading.retried), lane.key)
        return sum(familiar.isdisjoint(every[index]) for index in row)

    rows = (list(row) for kind, row in groupby(range(len(every)), kind_if_alone) if kind)
    return [index for row in rows if novel(row) >= VARYING_IN_A_ROW for index in row]


def _started(
    key: str, shown: Shown, lane: Lane, before: Sequence[Collection[str]], earlier_failures: int
) -> Span:
    """`before` holds the keys that each earlier reading showed."""
    index = len(before)
    reading, result = lane.readings[index], shown.results[0]
    span = Span(
        key=key,
        family_key=lane.key,
        family=lane.name,
        workflow=result.workflow,
        cause=shown.cause,
        rank=shown.rank,
        step=result.failed_step,
        steps=result.steps,
        jobs=_jobs((), shown),
        sample=result.ref,
        latest=result.ref,
        first=reading.point,
        last=reading.point,
        scheduled=result.event == "schedule",
        seconds=result.seconds,
        platform=platform_of(result.labels, result.name),
        test_count=sum(each.test_count for each in shown.results) if shown.cause.test else 0,
        earlier_runs=index,
        earlier_failures=earlier_failures,
    )
    if (good := _last_good(span, lane.readings[: index + 1], before)) is None:
        return span
    twin = next((each for each in good.results if each.name == result.name), good.results[0])
    return _changed(span, last_good=good.point, last_good_job=twin.ref)


def _last_good(span: Span, readings: Sequence[Reading], before: Sequence[Collection[str]]) -> Reading | None:
    """`readings` end with the span's first. A step that failed otherwise is weaker proof than a pass."""
    lapses: list[Reading] = []
    good = None
    for earlier, keys in reversed(list(zip(readings, before, strict=False))):
        if span.key in keys:  # with no pass since, a short lapse was another failure getting in first
            return (good or lapses[0]) if len(lapses) > _SHORT_LAPSE else None
        absence = absence_of(span, earlier)
        # REMOVED here means that the step had not been added yet.
        if absence in (Absence.CLEARED, Absence.REMOVED):
            return good or earlier
        if absence is Absence.LAPSED:
            lapses.append(earlier)
            good = good or (None if may_have_hidden(span, earlier, readings[-1]) else earlier)
        if good and len(lapses) > _SHORT_LAPSE:
            break
    return good or next(iter(lapses), None)


def _extended(span: Span, reading: Reading, shown: Shown) -> Span:
    if reading.point.order < span.last.order:  # counted before the readings' window moved on
        return _changed(span, jobs=_jobs(span.jobs, shown))
    result = shown.results[0]
    return _changed(
        span,
        jobs=_jobs(span.jobs, shown),
        last=reading.point,
        latest=result.ref,
        count=span.count + (reading.point.order > span.last.order),
        step=result.failed_step,
        steps=result.steps,
        scheduled=span.scheduled or result.event == "schedule",
        checked=None,
        untested=None,
    )


def _without_sighting(span: Span, reading: Reading) -> Span:
    absence = absence_of(span, reading)
    if absence is Absence.INCOMPLETE:
        return span
    if absence is Absence.CLEARED:
        last = span.last if span.last.order < reading.point.order else span.first
        return _changed(span, cleared=reading.point, last=last, checked=None, untested=None)
    if absence in (Absence.SKIPPED, Absence.REMOVED, Absence.IGNORED):
        return _changed(span, checked=reading.point, untested=absence.name.lower())
    return _changed(span, checked=reading.point, lapsed=span.lapsed or absence is Absence.LAPSED)


def _cleared_sooner(span: Span, reading: Reading) -> Span:
    """A later commit may pass before the fix's own run ends; the cause was known to be gone from then."""
    if span.cleared and reading.is_green and span.last.at < reading.point.at < span.cleared.at:
        return _changed(span, cleared=span.cleared.model_copy(update={"at": reading.point.at}))
    return span


def _jobs(known: Iterable[str], shown: Shown) -> tuple[str, ...]:
    return tuple(sorted({*known, *(result.job for result in shown.results)}))


def _changed(span: Span, **fields: Any) -> Span:
    return span.model_copy(update=fields)
