from collections.abc import Iterator

from whyred import wording
from whyred.model.incident import Ending, Incident, Progress
from whyred.model.repository import Commit
from whyred.oncall.pages import phrases
from whyred.oncall.pages.elements import (
    Aside,
    Command,
    Entry,
    Excerpt,
    Facts,
    Heading,
    Line,
    Listing,
    Moment,
    Page,
    Person,
    Prose,
    Text,
    Title,
    Tone,
)
from whyred.oncall.questions.incidents import Event, HandledIncident, IncidentList, IncidentStory
from whyred.wording import plural

_MOST_JOBS = 12
_MOST_SUSPECTS = 5
_PROGRESS_TONES = {Progress.FAILING: Tone.BAD, Progress.FIXED: Tone.GOOD, Progress.REMOVED: Tone.FAINT}
_COMMIT_EVENTS = {
    "last_good": "Last passed on ",
    "first_bad": "First failed on ",
    "relapsed": "Failed again on ",
    "last_seen": "Last failed on ",
    "ended": "Fixed in ",
}


def incidents_page(answer: IncidentList) -> Page:
    several_branches = any(each.branch != answer.repository.default_branch for each in answer.incidents)
    if answer.incidents:
        yield Listing(
            ["Incident", "State", "Began", "Jobs", "Cause"],
            [
                [
                    [Text(incident.id, code=True)],
                    [_state(incident)],
                    [phrases.ago(answer, incident.began.at)],
                    [Text(f"{len(incident.facts.jobs):,}", unit="job")],
                    [
                        f"{incident.branch}: " if several_branches else "",
                        wording.one_line(incident.facts.title, 110),
                    ],
                ]
                for incident in answer.incidents
            ],
        )
    else:
        yield Entry(["No incidents match."])
    if answer.next_cursor:
        yield Aside(["For older ones, add ", Text(f"--cursor {answer.next_cursor}", code=True)])
    yield phrases.freshness(answer)


def incident_page(story: IncidentStory) -> Page:
    incident = story.incident
    tone = {None: Tone.BAD, Ending.FIXED: Tone.GOOD}.get(incident.ending, Tone.FAINT)
    yield Title([f"{incident.branch}: {incident.facts.title}"], tone)
    yield Facts(list(_facts(story)))
    yield from _suspects(story)
    if incident.excerpt:
        yield Heading(f"From the log of {incident.sample.job}")
        yield excerpt_of(incident.excerpt, incident.cause.line)
    yield Heading("Jobs")
    worst_first = sorted(incident.affected, key=lambda affected: list(Progress).index(affected.progress))
    yield Listing(
        ["State", "Since", "Job"],
        [
            [
                [Text(affected.progress.value, _PROGRESS_TONES.get(affected.progress, Tone.WARN))],
                [phrases.commit_link(story.repository, affected.since)],
                [affected.family, f" (the step was {affected.untested})" if affected.untested else ""],
            ]
            for affected in worst_first[:_MOST_JOBS]
        ],
    )
    yield from phrases.more(len(worst_first), _MOST_JOBS, "job")
    yield Heading("Timeline")
    yield Listing(["When", "What"], [[[Moment(each.at)], _event(story, each)] for each in story.timeline])
    if story.earlier:
        yield Heading("Seen before")
    for row in story.earlier:
        outcome = phrases.outcome_line(story.repository, row, row.began_at)
        yield Entry(
            [Text(row.id, code=True), f" on {row.branch}, {phrases.ago(story, row.began_at)}: ", *outcome]
        )
    url = phrases.job_link(story.repository, incident.sample).url
    yield Aside([Text(url or "", url=url)])
    if incident.sample.job_id:
        yield Aside(["For the log: ", Command(f"log {incident.sample.job_id}")])
    yield phrases.freshness(story)


def done_page(incident: Incident, done: Line) -> Page:
    """What a person just did, with the title, so that a mistyped id shows."""
    yield Entry(done, [[Text(incident.id, code=True), f" {wording.incident_title(incident)}"]])


def excerpt_of(lines: tuple[str, ...], error: str | None) -> Excerpt:
    clue = (error or "").strip()[:80]
    found = next((index for index, line in enumerate(lines) if clue and clue in line), None)
    return Excerpt([wording.without_workspace(line) for line in lines], found)


def _state(incident: HandledIncident) -> Text:
    if incident.ending:
        return phrases.ending_text(incident.ending)
    if incident.handling.snoozed_until:
        return Text("snoozed", Tone.WARN)
    return Text("taken", Tone.WARN) if incident.handling.taken_by else Text("open", Tone.BAD)


def _facts(story: IncidentStory) -> Iterator[tuple[str, Line]]:
    incident, found = story.incident, story.incident.investigation
    relapses = [plural(incident.relapses, "relapse")] if incident.relapses else []
    counts = [[incident.cause.category.value], [plural(incident.failures, "failure")], relapses]
    yield "Incident", phrases.joined([[Text(incident.id, code=True)], *counts])
    yield "State", phrases.standing_line(story.repository, incident.facts.standing)
    yield "Who", [] if incident.ending else phrases.handling_line(incident.handling)
    yield (
        "Error",
        [Text(wording.without_workspace(wording.error_text(incident)), code=bool(incident.cause.line))],
    )
    tests = list(dict.fromkeys(filter(None, (incident.cause.test, *incident.tests))))
    yield "Tests" if tests[1:] else "Test", [phrases.names(tests, 5, incident.test_count)] if tests else []
    yield "Step", [incident.step] if incident.step else []
    yield (
        "First bad",
        [*_commit(story, incident.first_bad.sha), f", {phrases.ago(story, incident.first_bad.at)}"],
    )
    yield "Last good", _commit(story, incident.last_good.sha) if incident.last_good else ["none is known"]
    yield "Changed", [Prose("; ".join(found.changes))] if found and found.changes else []
    yield "Owners", [phrases.names(incident.facts.owners, 5)] if incident.facts.owners else []
    yield "Reproduce", [Text(incident.reproduce, code=True)] if incident.reproduce else []


def _suspects(story: IncidentStory) -> Page:
    found = story.incident.investigation
    facts = story.incident.facts
    accused, sentence = facts.suspects, facts.why_no_suspect
    if not accused and not sentence:
        return
    yield Heading(
        "Suspects" + (f", of {found.commits:,} commits in range" if found and found.commits > 1 else "")
    )
    if sentence:
        yield Entry([f"{sentence}."])
    for suspect in (accused or (found.suspects if found else ()))[:_MOST_SUSPECTS]:
        reasons = [[Prose(f"It {reason}.")] for reason in suspect.reasons[:3]]
        yield Entry(
            [*([] if accused else ["In range: "]), *phrases.commit_line(story.repository, suspect)], reasons
        )
    if found and found.untested:
        gap = phrases.names([wording.short(sha) for sha in found.untested])
        yield Aside([f"The failing jobs never ran on {gap}."])


def _commit(story: IncidentStory, sha: str) -> Line:
    return phrases.commit_line(story.repository, story.commits.get(sha) or Commit(sha=sha))


def _event(story: IncidentStory, event: Event) -> Line:
    if event.sha:
        return [_COMMIT_EVENTS[event.kind], *_commit(story, event.sha)]
    if event.kind == "note":
        return phrases.note_line(event.by or "", event.text or "")
    if event.by:
        return ["Taken by " if event.kind == "taken" else "Closed by ", Person(event.by)]
    return ["Incident opened" if event.kind == "opened" else story.incident.facts.standing.sentence()]
