"""The page that says whether each branch is broken, and by what."""

from collections.abc import Sequence

from whyred import wording
from whyred.model.family import Streak
from whyred.oncall.pages import phrases
from whyred.oncall.pages.elements import (
    Aside,
    Command,
    Entry,
    Heading,
    Line,
    Page,
    Text,
    Title,
    Tone,
)
from whyred.oncall.questions.incidents import HandledIncident
from whyred.oncall.questions.status import Health, Status
from whyred.wording import plural

_TONES = {
    Health.BROKEN: Tone.BAD,
    Health.FAILING: Tone.WARN,
    Health.GREEN: Tone.GOOD,
    Health.UNKNOWN: Tone.FAINT,
}
_MOST_INCIDENTS = 12
_MOST_STREAKS = 8


def status_page(statuses: Sequence[Status]) -> Page:
    if not statuses:
        yield Title(["No data yet: whyred has not heard from any repository"], Tone.FAINT)
    for index, status in enumerate(statuses):
        yield from branch_section(status)
        if index + 1 == len(statuses) or statuses[index + 1].repository != status.repository:
            yield phrases.freshness(status)


def branch_section(status: Status) -> Page:
    for incident in status.blocking_the_queue:
        yield Title([f"{status.repository.name} {status.branch}: {incident.facts.title}"], Tone.BAD)
    yield Title([f"{status.repository.name} {status.branch} {verdict(status)}"], _TONES[status.health])
    if tested := _tested(status):
        yield Aside(tested)
    for incident in status.incidents[:_MOST_INCIDENTS]:
        yield _incident(status, incident)
    yield from phrases.more(len(status.incidents), _MOST_INCIDENTS, "incident")
    yield from _streaks(status, "Failing again and again, with no open incident", status.unexplained)
    yield from _streaks(status, "Red, not yet confirmed", status.unconfirmed)
    yield from _streaks(status, "Failing, but marked UNSTABLE", status.unstable)
    if status.incidents:
        yield Aside(["For the whole story: ", Command(f"incident {status.incidents[0].id}")])


def verdict(status: Status) -> str:
    """Return the words after the branch's name, such as `is green`."""
    if status.health is Health.BROKEN:
        jobs = len(status.unexplained)
        parts = [
            plural(len(status.breaks), "open incident") if status.breaks else "",
            plural(jobs, "job that keeps failing", "jobs that keep failing") if jobs else "",
        ]
        return f"is broken: {' and '.join(filter(None, parts))}"
    if status.health is Health.FAILING:
        jobs = len(status.unconfirmed) + len(status.unstable) or status.jobs.failed
        return f"has {plural(jobs, 'red job')}, and no confirmed break"
    if status.health is Health.GREEN:
        return "is green"
    if status.freshness.stale:
        silence = status.freshness.asked_at - status.freshness.last_event_at
        return f"is unknown: nothing was heard for {wording.duration(silence)}"
    return "is unknown: no recent commit has a result" if status.head else "is unknown: no data yet"


def _tested(status: Status) -> Line:
    if status.tested is None or status.tested_at is None:
        return []
    waiting = plural(status.untested_commits, "newer commit has", "newer commits have")
    return [
        "Newest results on ",
        phrases.commit_link(status.repository, status.tested.sha),
        f", {phrases.ago(status, status.tested_at)}: {phrases.tally_text(status.jobs)}",
        ", without testing what is broken" if status.looks_green else "",
        f"; {waiting} none yet." if status.untested_commits else ".",
    ]


def _incident(status: Status, incident: HandledIncident) -> Entry:
    repository, facts = status.repository, incident.facts
    blame: Line = [facts.why_no_suspect] if facts.why_no_suspect else []
    if facts.suspects:
        blame = [f"{facts.blame_word} ", *phrases.suspect_line(repository, facts.suspects[0], 1)]
    since: Line = [
        "Red again since " if incident.relapses else "Since ",
        phrases.commit_link(repository, incident.first_bad.sha),
        f", {phrases.ago(status, incident.first_bad.at)}",
    ]
    return Entry(
        [Text(incident.id, code=True), " ", Text(facts.title, Tone.STRONG)],
        [
            [f"{facts.standing.sentence()}: {phrases.names(facts.unsettled_jobs or facts.jobs, 2)}"],
            phrases.joined([since, phrases.handling_line(incident.handling)]),
            blame,
            [facts.bisection] if facts.bisection else [],
            *(phrases.note_line(note.by, note.text) for note in incident.handling.notes[-1:]),
        ],
    )


def _streaks(status: Status, heading: str, streaks: Sequence[Streak]) -> Page:
    if streaks:
        yield Heading(heading)
    for streak in streaks[:_MOST_STREAKS]:
        times = f"{streak.failures:,} times in a row since" if streak.failures > 1 else "on"
        yield Entry(
            [
                phrases.job_link(status.repository, streak.latest, streak.family),
                f" failed {times} ",
                phrases.commit_link(status.repository, streak.first_bad.sha),
                f", {phrases.ago(status, streak.first_bad.at)}",
            ],
            [[Text(wording.cause_title(streak.cause), Tone.FAINT)]],
        )
    yield from phrases.more(len(streaks), _MOST_STREAKS, "job")
