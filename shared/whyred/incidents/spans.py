"""Follows each cause through a family's results."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

from whyred.category import Category
from whyred.incidents.absence import Absence, absence_of, may_have_hidden
from whyred.incidents.families import platform_of
from whyred.incidents.shown import (
    ShownCause,
    cause_key,
    keys_of,
    shown_in_series,
    to_start,
    with_uncovered_jobs,
)
from whyred.incidents.timeline import FamilyResult, Series
from whyred.model.family import Order, Span
from whyred.model.result import Cause

VARYING_IN_A_ROW = 4
_SHORT_LAPSE = 2  # results


def derive_spans(
    series: Series,
    begun_earlier: Iterable[Span],
    stale: timedelta,
    *,
    late: Collection[Order] = (),
    reopened: Mapping[tuple[str, str], datetime] | None = None,
) -> list[Span]:
    """Return every span that the series shows.

    `begun_earlier` are the open spans whose first failure is older than the series, and `late` the failures
    that those have not counted yet. `reopened` says when a person reopened a span, by its key and id.
    """
    spans = [_changed(span, checked=None, untested=None, removed_at=None) for span in begun_earlier]
    failures: Counter[str] = Counter()
    every = shown_in_series(series, (span.cause for span in spans))
    for index in _never_failing_alike(series, every):
        failed = series.results[index].failed
        every[index][cause_key(Cause(), series.key, "varying")] = ShownCause(
            failed[0].causes[0], 0, list(failed)
        )
    for index, (current, shown) in enumerate(zip(series.results, every, strict=True)):
        going_on = {span.key: span for span in spans if span.key in shown and _goes_on(span, current, stale)}
        started = to_start(every, index, going_on)
        followed = with_uncovered_jobs({key: shown[key] for key in going_on} | started, current.failed)
        for position, span in enumerate(spans):
            if not span.is_open:
                spans[position] = _cleared_sooner(span, current)
            elif span.key not in shown:
                spans[position] = _without_sighting(span, current)
            elif going_on.get(span.key) is span:
                spans[position] = _extended(span, current, followed[span.key], current.point.order in late)
            else:
                spans[position] = _changed(span, lapsed=True)
        for key in started:
            span = _started(key, followed[key], series, every[:index], failures[key])
            spans.append(_changed(span, reopened_at=(reopened or {}).get((key, span.id))))
        failures.update({*shown, *keys_of(current.retried, series.key)})
    return [_changed(span, family=series.name, steps=span.steps if span.is_open else ()) for span in spans]


def _goes_on(span: Span, current: FamilyResult, stale: timedelta) -> bool:
    was_forgotten = span.untested and current.point.at - span.last.at > stale
    return span.is_open and (current.point.order <= span.last.order or not (span.lapsed or was_forgotten))


def _never_failing_alike(series: Series, every: Sequence[Mapping[str, ShownCause]]) -> list[int]:
    """Return the positions in long rows of failures that share no signature. The job is broken even so."""

    def kind_if_alone(index: int) -> tuple[str | None, Category] | None:
        """One cause keeps its step and category; a build error and three outages are four causes."""
        neighbours = (*every[max(0, index - 1) : index], *every[index + 1 : index + 2])
        if not every[index] or not all(every[index].keys().isdisjoint(other) for other in neighbours):
            return None
        failed = series.results[index].failed[0]
        return failed.failed_step, failed.causes[0].category

    def novel(row: Sequence[int]) -> int:
        """Count the runs whose causes show nowhere else. Others are flakes that happen to follow one another.

        Later results count too, or a row would look new once what came before it had left the window.
        """
        if len(row) < VARYING_IN_A_ROW:
            return 0
        others = [*range(row[0]), *range(row[-1] + 1, len(every))]
        familiar = {key for index in others for key in every[index]}
        familiar |= keys_of((each for index in others for each in series.results[index].retried), series.key)
        return len({series.results[i].point.run_place for i in row if familiar.isdisjoint(every[i])})

    rows = (list(row) for kind, row in groupby(range(len(every)), kind_if_alone) if kind)
    return [index for row in rows if novel(row) >= VARYING_IN_A_ROW for index in row]


def _started(
    key: str, shown: ShownCause, series: Series, before: Sequence[Collection[str]], earlier_failures: int
) -> Span:
    """`before` holds the keys that each earlier result showed."""
    index = len(before)
    current, result = series.results[index], shown.results[0]
    span = Span(
        key=key,
        family_key=series.key,
        family=series.name,
        workflow=result.workflow,
        cause=shown.cause,
        rank=shown.rank,
        step=result.failed_step,
        steps=result.steps,
        jobs=_jobs((), shown),
        sample=result.ref,
        latest=result.ref,
        first=current.point,
        last=current.point,
        scheduled=result.event == "schedule",
        seconds=result.seconds,
        platform=platform_of(result.labels, result.name),
        machine=_only_machine(shown),
        test_count=sum(each.test_count for each in shown.results) if shown.cause.test else 0,
        earlier_runs=index,
        earlier_failures=earlier_failures,
        unanswered=any(each.unanswered for each in shown.results),
        related=any(key in each.related for each in shown.results),
    )
    if (good := _last_good(span, series.results[: index + 1], before)) is None:
        return span
    twin = next((each for each in good.results if each.name == result.name), good.results[0])
    return _changed(span, last_good=good.point, last_good_job=twin.ref)


def _last_good(
    span: Span, so_far: Sequence[FamilyResult], before: Sequence[Collection[str]]
) -> FamilyResult | None:
    """Return the last result before the span that did not have its cause. `so_far` ends with the span.

    A pass proves that. So does the step failing for another reason, unless that other failure may only have
    stopped the step before it reached this cause: in `a b a`, the `b` is no last good result for `a`.
    """
    lapses: list[FamilyResult] = []
    good = None
    for earlier, keys in reversed(list(zip(so_far, before, strict=False))):
        if span.key in keys:  # it failed this way before, and has not passed since
            return (good or lapses[0]) if len(lapses) > _SHORT_LAPSE else None
        absence = absence_of(span, earlier)
        # REMOVED here means that the step had not been added yet.
        if absence in (Absence.CLEARED, Absence.REMOVED):
            return good or earlier
        if absence is Absence.LAPSED:
            lapses.append(earlier)
            good = good or (None if may_have_hidden(span, earlier, so_far[-1]) else earlier)
        if good and len(lapses) > _SHORT_LAPSE:
            break
    return good or next(iter(lapses), None)


def _extended(span: Span, current: FamilyResult, shown: ShownCause, is_late: bool) -> Span:
    if span.machine and span.machine != _only_machine(shown):
        span = _changed(span, machine=None)
    first = span.first.seen_by(current.point.at)
    if current.point.order < span.last.order:  # the span began before the window, and has come this far
        return _changed(span, first=first, jobs=_jobs(span.jobs, shown), count=span.count + is_late)
    result = shown.results[0]
    return _changed(
        span,
        jobs=_jobs(span.jobs, shown),
        first=first,
        last=current.point,
        latest=result.ref,
        count=span.count + (current.point.order > span.last.order),
        step=result.failed_step,
        steps=result.steps,
        scheduled=span.scheduled or result.event == "schedule",
        checked=None,
        untested=None,
    )


def _without_sighting(span: Span, current: FamilyResult) -> Span:
    absence = absence_of(span, current)
    if absence is Absence.INCOMPLETE or not span.may_end_at(current.point.at):
        return span
    if absence is Absence.CLEARED:
        last = span.last if span.last.order < current.point.order else span.first
        return _changed(span, cleared=current.point, last=last, checked=None, untested=None)
    if absence in (Absence.SKIPPED, Absence.REMOVED, Absence.IGNORED):
        return _changed(span, checked=current.point, untested=absence.name.lower())
    return _changed(span, checked=current.point, lapsed=span.lapsed or absence is Absence.LAPSED)


def _cleared_sooner(span: Span, current: FamilyResult) -> Span:
    """A later commit may pass before the fix's own run ends; the cause was known to be gone from then."""
    since = max(span.last.at, span.reopened_at or span.last.at)
    if span.cleared and current.is_green and since < current.point.at < span.cleared.at:
        return _changed(span, cleared=span.cleared.model_copy(update={"at": current.point.at}))
    return span


def _only_machine(shown: ShownCause) -> str | None:
    machines = {result.runner for result in shown.results}
    return machines.pop() if len(machines) == 1 and shown.cause.category is Category.INFRA else None


def _jobs(known: Iterable[str], shown: ShownCause) -> tuple[str, ...]:
    return tuple(sorted({*known, *(result.job for result in shown.results)}))


def _changed(span: Span, **fields: Any) -> Span:
    return span.model_copy(update=fields)
