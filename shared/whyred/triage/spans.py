"""Follows each cause through a lane's readings."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby
from typing import Any

from whyred.model.family import Span
from whyred.model.result import Cause, PlacedResult
from whyred.triage.absence import Absence, absence_of
from whyred.triage.families import platform_of
from whyred.triage.timeline import Lane, Reading

MOST_CAUSES_IN_A_READING = 25
VARYING_IN_A_ROW = 4


@dataclass
class _Shown:
    """A cause in one reading."""

    cause: Cause
    rank: int
    results: list[PlacedResult]


def cause_key(cause: Cause, lane_key: str, step: str | None) -> str:
    """A failure with no signature matches only itself: the same family, step and category."""
    if cause.signature:
        return cause.signature
    return "unknown-" + hashlib.sha256(f"{lane_key}\n{step}\n{cause.category}".encode()).hexdigest()[:16]


def derive_spans(lane: Lane, begun_earlier: Iterable[Span], stale: timedelta) -> list[Span]:
    """`begun_earlier` are open spans whose first failure is older than the lane's readings."""
    spans = [_changed(span, checked=None, untested=None, removed_at=None) for span in begun_earlier]
    failures: Counter[str] = Counter()
    varying = _never_failing_alike(lane)
    for index, reading in enumerate(lane.readings):
        followed = {span.key for span in spans if span.is_open}
        shown = _shown_in(reading, lane.key, followed)
        if index in varying:
            first = reading.failed[0]
            shown[cause_key(Cause(), lane.key, "varying")] = _Shown(first.causes[0], 0, list(reading.failed))
        extended = set()
        for position, span in enumerate(spans):
            if not span.is_open:
                spans[position] = _cleared_sooner(span, reading)
                continue
            was_forgotten = span.untested and reading.point.at - span.last.at > stale
            if span.key not in shown:
                spans[position] = _without_sighting(span, reading)
            elif (span.lapsed or was_forgotten) and reading.point.order > span.last.order:
                spans[position] = _changed(span, lapsed=True)
            else:
                spans[position] = _extended(span, reading, shown[span.key])
                extended.add(span.key)
        spans += [
            _started(key, sighting, lane, index, failures[key])
            for key, sighting in shown.items()
            if key not in extended
        ]
        failures.update({*shown, *_keys_of(reading.retried, lane.key)})
    return [_changed(span, family=lane.name, steps=span.steps if span.is_open else ()) for span in spans]


def _never_failing_alike(lane: Lane) -> set[int]:
    """Long rows of reds that share no signature. The job is broken all the same, and must not go unheard."""
    keys = [_keys_of(reading.failed, lane.key) for reading in lane.readings]
    is_alone = [
        bool(own)
        and not any(own & other for other in (*keys[max(0, index - 1) : index], *keys[index + 1 : index + 2]))
        for index, own in enumerate(keys)
    ]
    rows = (list(row) for alone, row in groupby(range(len(keys)), is_alone.__getitem__) if alone)
    return {index for row in rows if len(row) >= VARYING_IN_A_ROW for index in row}


def _keys_of(results: Sequence[PlacedResult], lane_key: str) -> set[str]:
    return {cause_key(cause, lane_key, result.failed_step) for result in results for cause in result.causes}


def _shown_in(reading: Reading, lane_key: str, followed: Collection[str]) -> dict[str, _Shown]:
    shown: dict[str, _Shown] = {}
    for result in reading.failed:
        for rank, cause in enumerate(result.causes):
            key = cause_key(cause, lane_key, result.failed_step)
            shown.setdefault(key, _Shown(cause, rank, [])).results.append(result)
    if len(shown) <= MOST_CAUSES_IN_A_READING:
        return shown
    # By key, so that the same sample is taken next time. Its first cause stands for the jobs left out.
    keys = sorted(shown, key=lambda key: (key not in followed, shown[key].rank > 0, key))
    sample = {key: shown[key] for key in keys[:MOST_CAUSES_IN_A_READING]}
    covered = {result.job_id for sighting in sample.values() for result in sighting.results}
    sample[keys[0]].results += [result for result in reading.failed if result.job_id not in covered]
    return sample


def _started(key: str, shown: _Shown, lane: Lane, index: int, earlier_failures: int) -> Span:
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
    for earlier in reversed(lane.readings[:index]):
        if key in _keys_of(earlier.failed, lane.key):
            break
        # REMOVED here means that the step had not been added yet.
        if absence_of(span, earlier) in (Absence.CLEARED, Absence.LAPSED, Absence.REMOVED):
            twin = next((each for each in earlier.results if each.name == result.name), earlier.results[0])
            return _changed(span, last_good=earlier.point, last_good_job=twin.ref)
    return span


def _extended(span: Span, reading: Reading, shown: _Shown) -> Span:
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
    if absence in (Absence.SKIPPED, Absence.REMOVED):
        return _changed(span, checked=reading.point, untested=absence.name.lower())
    return _changed(span, checked=reading.point, lapsed=span.lapsed or absence is Absence.LAPSED)


def _cleared_sooner(span: Span, reading: Reading) -> Span:
    """A later commit may pass before the fix's own run ends; the cause was known to be gone from then."""
    if span.cleared and reading.is_green and span.last.at < reading.point.at < span.cleared.at:
        return _changed(span, cleared=span.cleared.model_copy(update={"at": reading.point.at}))
    return span


def _jobs(known: Iterable[str], shown: _Shown) -> tuple[str, ...]:
    return tuple(sorted({*known, *(result.job for result in shown.results)}))


def _changed(span: Span, **fields: Any) -> Span:
    return span.model_copy(update=fields)
