"""Pages about the past: a job's results, a log, flakes and searches."""

import shlex

from whyred import wording
from whyred.incidents.families import shard_of
from whyred.model.flake import Sighting, Sign
from whyred.model.result import Outcome
from whyred.oncall.pages import phrases
from whyred.oncall.pages.elements import (
    Aside,
    Command,
    Entry,
    Facts,
    Heading,
    Line,
    Listing,
    Moment,
    Page,
    Person,
    Text,
    Title,
    Tone,
)
from whyred.oncall.pages.incidents import excerpt_of
from whyred.oncall.questions.flakes import FlakeHistory, FlakeList, RankedFlake
from whyred.oncall.questions.jobs import JobHistory, JobResult
from whyred.oncall.questions.logs import JobLog
from whyred.oncall.questions.search import SearchAnswer, SearchHit
from whyred.wording import percent, plural

_SIGNS = {
    Sign.RERUN: "passed on a re-run",
    Sign.RETRY: "passed on a retry",
    Sign.LONE: "between two passes",
    Sign.PULL: "on a pull request",
}
_MOST_SIGHTINGS = 15
_MOST_OTHER_CAUSES = 10


def job_page(answer: JobHistory) -> Page:
    tone, state = _job_state(answer)
    yield Title([f"{answer.family} {state}"], tone)
    # Not by result: a family with one broken shard of five fails every time, not one time in five.
    runs = {(result.run_id, result.attempt) for result in answer.results}
    failed = {(each.run_id, each.attempt) for each in answer.results if each.outcome is Outcome.FAILED}
    yield Aside([f"{len(failed):,} of its last {plural(len(runs), 'run')} on {answer.branch} failed."])
    for incident in answer.incidents:
        yield Entry(["Incident ", Text(incident.id, code=True), f": {wording.incident_title(incident)}"])
    yield Listing(
        ["Commit", "Result", "When", "Job id", "Cause"],
        [
            [
                [phrases.commit_link(answer.repository, result.sha)],
                [_result(result)],
                [phrases.ago(answer, result.finished_at)],
                [Text(str(result.job_id), url=answer.repository.job_url(result.run_id, result.job_id))],
                _job_cause(answer, result),
            ]
            for result in answer.results
        ],
    )
    yield phrases.freshness(answer)


def log_page(log: JobLog) -> Page:
    yield Title([phrases.job_link(log.repository, log.job), " failed"], Tone.BAD)
    best = log.failures[0] if log.failures else None
    place = f", line {best.line_number:,}" if best and best.line_number else ""
    yield Facts(
        [
            (
                "Commit",
                [phrases.commit_link(log.repository, log.sha), f", {phrases.ago(log, log.finished_at)}"],
            ),
            ("Step", [log.failed_step] if log.failed_step else []),
            (
                "Error",
                [Text(wording.without_workspace(best.line), code=True), f" ({best.category}{place})"]
                if best
                else [wording.NO_CAUSE if log.log_key else wording.NO_LOG],
            ),
            ("Tests", [phrases.names(log.tests, 5, log.test_count)] if log.tests else []),
            ("Reproduce", [Text(best.reproduce, code=True)] if best and best.reproduce else []),
        ]
    )
    if best and best.excerpt_lines:
        yield excerpt_of(best.excerpt_lines, best.line)
    if others := log.failures[1:]:
        yield Heading("Other causes")
        yield from (Entry([wording.one_line(failure.line, 200)]) for failure in others[:_MOST_OTHER_CAUSES])
        yield from phrases.more(len(others), _MOST_OTHER_CAUSES, "cause")
    yield phrases.freshness(log)


def flakes_page(answer: FlakeList) -> Page:
    if answer.flakes:
        yield Listing(
            ["Lost", "Fails", "PRs", "Last seen", "Flake"],
            [
                [
                    [Text(wording.duration(flake.minutes_lost * 60), Tone.STRONG)],
                    [
                        f"{flake.failures:,} of {plural(flake.runs, 'run')}"
                        if flake.runs
                        else f"{flake.failures:,}"
                    ],
                    [Text(f"{flake.pulls_hit:,}", unit="pull request")],
                    [phrases.ago(answer, flake.last_seen_at)],
                    flake_name(flake),
                ]
                for flake in answer.flakes
            ],
        )
        yield from phrases.more(answer.total, len(answer.flakes), "flake")
        yield Aside(["Ranked by runner time lost. For one's history: ", Command("flaky NAME")])
    else:
        yield Entry(["Nothing is known to be flaky."])
    if answer.marked:
        yield Heading("Marked by people")
    for test in answer.marked[:_MOST_SIGHTINGS]:
        if ruling := test.current:
            yield Entry(
                [test.name, f" is {'flaky' if ruling.flaky else 'not flaky'}, says ", Person(ruling.by)]
            )
    yield phrases.freshness(answer)


def flake_page(answer: FlakeHistory) -> Page:
    flake = answer.flake
    yield Title([f"{flake.name} is flaky"], Tone.WARN)
    rate = f"{flake.failures:,} of the last {plural(flake.runs, 'run')}, {percent(flake.rate)}"
    lost = wording.duration(flake.minutes_lost * 60)
    yield Facts(
        [
            (
                "Error",
                [
                    Text(
                        flake.cause.message or flake.cause.line or wording.why_no_error(flake.cause),
                        code=True,
                    )
                ],
            ),
            (
                "Fails",
                [f"{rate} (95% interval {percent(flake.rate_low)} to {percent(flake.rate_high)})"]
                if flake.runs
                else [],
            ),
            ("Cost", [f"{lost} of runner time, {plural(flake.pulls_hit, 'pull request')}"]),
            ("Jobs", [phrases.names(flake.jobs)] if flake.jobs else []),
            ("Platforms", [phrases.names(flake.platforms)] if flake.platforms else []),
            ("Quarantine", [_issue(flake)] if flake.quarantine_issue else ["none"]),
            ("Marked", ["as flaky by ", Person(flake.marked_by)] if flake.marked_by else []),
            ("Key", [Text(flake.key, code=True)]),
        ]
    )
    yield Heading("Failures")
    yield Listing(
        ["When", "Where", "Job id", "Evidence"],
        [_sighting(answer, sighting) for sighting in answer.sightings[:_MOST_SIGHTINGS]],
    )
    yield from phrases.more(len(answer.sightings), _MOST_SIGHTINGS, "failure")
    if answer.others:
        yield Heading("It also flakes with")
    for other in answer.others[:_MOST_OTHER_CAUSES]:
        yield Entry([wording.cause_title(other.cause)], [[Command(f"flaky {other.key}")]])
    yield phrases.freshness(answer)


def flake_name(flake: RankedFlake) -> Line:
    name = flake.name if flake.cause.test else f"{flake.name}: {wording.cause_title(flake.cause, 80)}"
    return [name, " (quarantined in ", _issue(flake), ")"] if flake.quarantine_issue else [name]


def search_page(answer: SearchAnswer) -> Page:
    for thing in answer.named:
        name = wording.short(thing.name) if thing.kind == "commit" else thing.name
        command = Command(f"commit {name}" if thing.kind == "commit" else f"runners {shlex.quote(name)}")
        yield Entry([Text(f"{thing.kind.capitalize()} {name}", Tone.STRONG), f" {thing.title}"], [[command]])
    if not answer.hits and not answer.named:
        yield Entry(["No incident, flake or recent failure has those words."])
    elif answer.hits and not answer.exact:
        yield Entry(["Nothing has all of those words; these come close."])
    for hit in answer.hits:
        yield Entry([Text(wording.cause_title(hit.cause), Tone.STRONG)], [_how_it_went(answer, hit)])
    yield from phrases.more(answer.total, len(answer.hits), "result")
    yield phrases.freshness(answer)


def _job_state(answer: JobHistory) -> tuple[Tone, str]:
    if answer.removed_at:
        return Tone.FAINT, f"left its workflow {phrases.ago(answer, answer.removed_at)}"
    if answer.streaks:
        streak = max(answer.streaks, key=lambda each: each.failures)
        since = wording.short(streak.first_bad.sha)
        if streak.untested:
            return Tone.BAD, f"is green without testing: the step that failed since {since} no longer runs"
        return Tone.BAD, f"has failed {plural(streak.failures, 'time', 'times in a row')} since {since}"
    if not answer.results:
        return Tone.FAINT, "has no recent result"
    if answer.results[0].outcome is Outcome.FAILED:
        return Tone.BAD, "failed the last time it ran"
    return Tone.FAINT if answer.freshness.stale else Tone.GOOD, "passed the last time it ran"


def _job_cause(answer: JobHistory, result: JobResult) -> Line:
    if not result.causes:
        return []
    is_flaky = result.causes[0].signature in answer.flaky
    return [Text("flaky: ", Tone.WARN) if is_flaky else "", wording.cause_title(result.causes[0], 80)]


def _result(result: JobResult) -> Text:
    shard = shard_of(result.name)
    text = result.outcome.value + (f", shard {shard.number}" if shard.number is not None else "")
    text += f", attempt {result.attempt}" if result.attempt > 1 else ""
    return Text(text, Tone.BAD if result.outcome is Outcome.FAILED else Tone.GOOD)


def _issue(flake: RankedFlake) -> Text:
    return Text(f"#{flake.quarantine_issue}", url=flake.quarantine_url)


def _sighting(answer: FlakeHistory, sighting: Sighting) -> list[Line]:
    repository = answer.repository
    where = phrases.commit_link(repository, sighting.sha)
    if sighting.pull:
        where = Text(f"#{sighting.pull}", url=repository.pull_url(sighting.pull))
    sign = Text("none: an incident explains it", Tone.FAINT) if sighting.explained else _SIGNS[sighting.sign]
    job = phrases.job_link(repository, sighting.job, str(sighting.job.job_id))
    return [[Moment(sighting.at)], [where], [job], [sign]]


def _how_it_went(answer: SearchAnswer, hit: SearchHit) -> Line:
    when = phrases.ago(answer, hit.at)
    if hit.kind == "flake":
        return [
            Text("Flaky", Tone.WARN),
            f": {plural(hit.times, 'failure')}, last {when} · ",
            Command(f"flaky {hit.id}"),
        ]
    if hit.kind == "run":
        place = f"#{hit.pull}" if hit.pull else hit.branch
        return [
            f"No incident: {plural(hit.times, 'run')}, last on {place} {when} · ",
            Command(f"run {hit.id}"),
        ]
    return [
        "Incident ",
        Text(hit.id, code=True),
        f" on {hit.branch}, {when}: ",
        *(phrases.standing_line(answer.repository, hit.facts.standing) if hit.facts else ()),
    ]
