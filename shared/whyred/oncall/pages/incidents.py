"""Pages about incidents: the list, one's story, and the rule for a picked line."""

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
    Snippet,
    Text,
    Title,
    Tone,
)
from whyred.oncall.questions.incidents import HandledIncident, IncidentList, IncidentStory
from whyred.oncall.questions.rule_offer import RuleOffer
from whyred.oncall.timeline import Event
from whyred.wording import plural

_MOST_JOBS = 12
_MOST_SUSPECTS = 5
_PROGRESS_TONES = {Progress.FAILING: Tone.BAD, Progress.FIXED: Tone.GOOD, Progress.REMOVED: Tone.FAINT}
_COMMIT_EVENTS = {
    "last_good": "Last passed on ",
    "first_bad": "First failed on ",
    "relapsed": "Failed again on ",
    "last_seen": "Last failed on ",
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
                        *_who_and_note(incident),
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
    if story.causes:
        yield Heading("Causes")
        yield Listing(
            ["Key", "Cause"],
            [
                [[Text(each.key, code=True)], [wording.cause_title(each.cause, 120)]]
                for each in story.causes[:_MOST_JOBS]
            ],
        )
        yield from phrases.more(len(incident.keys), min(len(story.causes), _MOST_JOBS), "cause")
    yield Heading(plural(len(incident.facts.jobs), "job"))
    worst_first = incident.worst_first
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
        facts = story.earlier_facts.get(row.id)
        outcome = (
            phrases.standing_line(story.repository, facts.standing)
            if facts
            else [phrases.ending_text(row.ending)]
        )
        yield Entry(
            [Text(row.id, code=True), f" on {row.branch}, {phrases.ago(story, row.began_at)}: ", *outcome]
        )
    url = phrases.job_link(story.repository, incident.sample).url
    yield Aside([Text(url or "", url=url)])
    if incident.sample.job_id:
        yield Aside(["For the log: ", Command(f"log {incident.sample.job_id}")])
    yield phrases.freshness(story)


def done_page(incident: Incident, done: Line) -> Page:
    """Show what a person just did, with the incident's title, so that a mistyped id shows."""
    yield Entry(done, [[Text(incident.id, code=True), f" {wording.incident_title(incident)}"]])


def rule_offer_page(offer: RuleOffer) -> Page:
    yield Heading("A rule that picks this line from now on")
    yield Snippet(offer.toml)
    if not offer.works:
        yield Entry(
            [
                Text("This rule does not pick the line even in its own log.", Tone.WARN),
                " Rules see only the step that failed.",
            ]
        )
    others = plural(len(offer.changed), "other") if offer.changed else "no other"
    tried = f"the {plural(offer.logs_tried, 'newest failed log')}"
    yield Entry([f"Of {tried}, it would change {others}."])
    for each in offer.changed[:_MOST_JOBS]:
        yield Entry(
            [phrases.job_link(offer.repository, each.job), f", {phrases.ago(offer, each.at)}"],
            [
                ["Now: ", wording.one_line(each.line_now or wording.NO_CAUSE, 160)],
                ["With it: ", wording.one_line(each.line_with_rule, 160)],
            ],
        )
    yield from phrases.more(len(offer.changed), _MOST_JOBS, "failure")
    yield Aside(["Check its category, and add it to whyred.toml."])
    yield phrases.freshness(offer)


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


def _who_and_note(incident: HandledIncident) -> Line:
    handling = incident.handling
    taken: Line = (
        ["taken by ", Person(handling.taken_by)] if handling.taken_by and not incident.ending else []
    )
    notes = [phrases.note_line(note.by, wording.one_line(note.text, 60)) for note in handling.notes[-1:]]
    return [" (", *phrases.joined([taken, *notes], "; "), ")"] if taken or notes else []


def _facts(story: IncidentStory) -> Iterator[tuple[str, Line]]:
    incident, found = story.incident, story.incident.investigation
    relapses = [plural(incident.relapses, "relapse")] if incident.relapses else []
    counts = [[incident.cause.category.value], [plural(incident.facts.failures, "failure")], relapses]
    yield "Incident", phrases.joined([[Text(incident.id, code=True)], *counts])
    yield "State", phrases.standing_line(story.repository, incident.facts.standing)
    yield "Confirmed", [incident.facts.confirmation] if incident.facts.confirmation else []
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
    yield "Bisection", [incident.facts.bisection] if incident.facts.bisection else []
    yield "Revert", [incident.facts.revert] if incident.facts.revert else []
    yield (
        "To revert",
        [Text(incident.facts.revert_command, code=True)] if incident.facts.revert_command else [],
    )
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
    for place, suspect in enumerate((accused or (found.suspects if found else ()))[:_MOST_SUSPECTS]):
        label = "In range: " if not accused else "Or " if place else f"{facts.blame_word} "
        reasons = [[Prose(f"It {reason}.")] for reason in (suspect.reasons or suspect.hints)[:3]]
        yield Entry([label, *phrases.commit_line(story.repository, suspect)], reasons)
    if found and found.untested:
        gap = phrases.names([wording.short(sha) for sha in found.untested])
        yield Aside([f"The failing jobs never ran on {gap}."])


def _commit(story: IncidentStory, sha: str) -> Line:
    return phrases.commit_line(story.repository, story.commits.get(sha) or Commit(sha=sha))


def _event(story: IncidentStory, event: Event) -> Line:
    if event.standing:
        return phrases.standing_line(story.repository, event.standing)
    if event.sha:
        return [_COMMIT_EVENTS[event.kind], *_commit(story, event.sha)]
    by = Person(event.by or "")
    if event.kind == "undone":
        return [f"Correction {event.number} undone by ", by]
    if event.correction:
        return [
            f"Correction {event.number} by ",
            by,
            ": ",
            *phrases.correction_line(story.repository, event.correction),
        ]
    if event.kind == "note":
        return phrases.note_line(by.name, event.text or "")
    return ["Taken by ", by] if event.kind == "taken" else ["Incident opened"]
