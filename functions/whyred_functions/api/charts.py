"""The geometry of the bar charts. Widths are percentages, so a chart narrows and its text does not."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from math import ceil

from whyred import wording
from whyred.category import Category
from whyred.oncall.questions.flakes import FlakeHistory
from whyred.oncall.questions.trends import Day

_FILL = 0.66  # of a day's slot
_SMALLEST_SHARE = 0.02  # a small value must not look like none
_DATE_LABELS = 4
_FEWEST_DAYS = 7
_FLAKE_DAYS = 30
_ROUND_MINUTES = (10, 20, 30, 60, 120, 240, 480, 720, 1440)


@dataclass(frozen=True)
class Bar:
    x: float
    width: float
    share: float  # of the chart's height
    title: str
    label: str  # its value, where there is room


@dataclass(frozen=True)
class Chart:
    bars: tuple[Bar, ...]  # none for a day without data
    levels: tuple[tuple[float, str], ...]  # share of the height, label
    dates: tuple[tuple[float, str], ...]  # x, label


def since_first_data(days: Sequence[Day]) -> Sequence[Day]:
    """Drop the empty days before whyred was installed, which would squeeze the others."""
    first = next((index for index, day in enumerate(days) if day.has_data), 0)
    return days[max(0, min(first, len(days) - _FEWEST_DAYS)) :]


def green_rate(days: Sequence[Day]) -> Chart:
    values = {
        day.day: (day.green_rate, f"{day.green_commits:,} of {wording.plural(day.commits, 'commit')} green")
        for day in days
        if day.green_rate is not None
    }
    return _chart([day.day for day in days], values, 1, "{:.0%}".format)


def time_to_green(days: Sequence[Day]) -> Chart:
    return _duration_chart(
        {day.day: (day.median_seconds_to_green, wording.plural(day.fixed, "fix", "fixes")) for day in days}
    )


def time_to_merge(days: Sequence[Day]) -> Chart:
    return _duration_chart(
        {
            day.day: (day.queue.median_seconds_to_merge, wording.plural(day.queue.merged, "merge"))
            for day in days
        }
    )


def ejections(days: Sequence[Day]) -> Chart:
    counts = {day.day: day.queue.ejected for day in days}
    return _counts(list(counts), counts, max(1, *counts.values()), "ejection")


def _duration_chart(medians: dict[date, tuple[int | None, str]]) -> Chart:
    """Each day has its median in seconds, if any, and what that is the median of."""
    values = {
        day: (float(wait), f"{wording.duration(wait)}, the median of {counted}")
        for day, (wait, counted) in medians.items()
        if wait is not None
    }
    minutes = max((wait for wait, _ in values.values()), default=0) / 60
    top = next((step for step in _ROUND_MINUTES if step >= minutes), ceil(minutes / 2880) * 2880)
    return _chart(
        list(medians),
        values,
        top * 60,
        lambda wait: wording.compact_duration(wait) if wait else "0",
    )


def causes_by_category(days: Sequence[Day]) -> list[tuple[Category, int, Chart]]:
    """A labelled chart for each category, on one scale, rather than a stack that only colour tells apart."""
    totals = sum((Counter(day.causes) for day in days), Counter[Category]())
    top = max((count for day in days for count in day.causes.values()), default=1)
    dates = [day.day for day in days]
    return [
        (
            category,
            total,
            _counts(dates, {day.day: day.causes.get(category, 0) for day in days}, top, "cause"),
        )
        for category, total in totals.most_common()
    ]


def flake_sightings(history: FlakeHistory) -> Chart:
    today = history.freshness.asked_at.date()
    counts = Counter(sighting.at.date() for sighting in history.sightings)
    span = min(_FLAKE_DAYS, max(_FEWEST_DAYS, (today - min(counts, default=today)).days + 1))
    dates = [today - timedelta(days=ago) for ago in reversed(range(span))]
    return _counts(dates, counts, max(counts.values(), default=1), "run")


def _counts(dates: Sequence[date], counts: dict[date, int], most: int, noun: str) -> Chart:
    values = {day: (float(count), wording.plural(count, noun)) for day, count in counts.items() if count}
    return _chart(dates, values, most + most % 2, "{:,.0f}".format)


def _chart(
    dates: Sequence[date], values: dict[date, tuple[float, str]], top: float, label: Callable[[float], str]
) -> Chart:
    slot = 100 / len(dates)
    bars = tuple(
        Bar(
            x=round((index + (1 - _FILL) / 2) * slot, 2),
            width=round(_FILL * slot, 2),
            share=max(_SMALLEST_SHARE, values[day][0] / top) if values[day][0] else 0,
            title=f"{_named(day)}: {values[day][1]}",
            label=label(values[day][0]) if len(dates) <= _FEWEST_DAYS else "",
        )
        for index, day in enumerate(dates)
        if day in values
    )
    labelled = range(len(dates) - 1, -1, -ceil(len(dates) / _DATE_LABELS))
    return Chart(
        bars=bars,
        levels=tuple((share, label(top * share)) for share in (0, 0.5, 1)),
        dates=tuple((round((index + 0.5) * slot, 2), _named(dates[index])) for index in labelled),
    )


def _named(day: date) -> str:
    return f"{day.day} {day:%b}"
