"""The page about pools of runners, machines and slower jobs."""

from collections.abc import Sequence

from whyred.oncall.pages import phrases
from whyred.oncall.pages.elements import (
    Aside,
    Command,
    Entry,
    Heading,
    Line,
    Listing,
    Page,
    Text,
    Title,
    Tone,
)
from whyred.oncall.questions.runners import RunnersAnswer
from whyred.runners.usage import Usage
from whyred.wording import duration, percent, plural

_MOST_ROWS = 30


def runners_page(answer: RunnersAnswer) -> Page:
    yield Title([f"Runners: {plural(answer.jobs, 'job')} since {answer.since:%Y-%m-%d}"], Tone.STRONG)
    for incident in answer.incidents:
        yield Entry([Text(incident.facts.title, Tone.BAD)], [[Command(f"incident {incident.id}")]])
    yield from _usages("By label", "label", answer.pools)
    yield from _usages("By machine", "machine", answer.machines)
    if not answer.pools and not answer.machines:
        yield Entry(["No label or machine matches." if answer.jobs else "No job ran in this period."])
    if answer.slower:
        yield Heading("Jobs that have become slower")
    for slower in answer.slower[:_MOST_ROWS]:
        since = phrases.ago(answer, slower.since)
        change = f"from {duration(slower.before)} to {duration(slower.now)}, starting {since}"
        yield Entry([Text(slower.job, Tone.STRONG), f": {change}"])
    yield from phrases.more(len(answer.slower), _MOST_ROWS, "job")
    if answer.pools or answer.machines:
        yield Aside(["Half the jobs wait less than the usual wait, and nine in ten less than the long one."])
    if answer.is_cut:
        yield Aside(["There were too many jobs to read: the figures cover only the newest."])
    yield phrases.freshness(answer)


def _usages(heading: str, noun: str, usages: Sequence[Usage]) -> Page:
    if usages:
        yield Heading(heading)
        columns = [noun.capitalize(), "Jobs", "Usual wait", "Long wait", "Failed"]
        yield Listing(columns, [_row(usage) for usage in usages[:_MOST_ROWS]])
        yield from phrases.more(len(usages), _MOST_ROWS, noun)


def _row(usage: Usage) -> list[Line]:
    infra = f" ({usage.infra:,} infra)" if usage.infra else ""
    return [
        [usage.name],
        [Text(f"{usage.jobs:,}", unit="job")],
        [duration(usage.usual_wait)],
        [duration(usage.long_wait)],
        [Text(f"{percent(usage.failure_rate)}{infra}", Tone.WARN if usage.infra else Tone.PLAIN)],
    ]
