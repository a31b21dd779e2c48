"""Pages about what failed in a run, on a pull request or on a commit."""

from collections.abc import Sequence

from whyred import wording
from whyred.model.repository import Repository
from whyred.model.run import RunCause, RunSummary, Verdict
from whyred.oncall.pages import phrases
from whyred.oncall.pages.elements import (
    Aside,
    Command,
    Entry,
    Facts,
    Heading,
    Line,
    Page,
    Prose,
    Text,
    Title,
    Tone,
)
from whyred.oncall.questions.results import Tally
from whyred.oncall.questions.runs import CommitAnswer, PullAnswer, RunAnswer
from whyred.verdicts.across_runs import distinct_causes
from whyred.verdicts.comment_text import may_be_own
from whyred.wording import plural

_WORST_FIRST = (Verdict.NEW, Verdict.UNKNOWN, Verdict.BROKEN_ON_BASE, Verdict.FLAKY, Verdict.INFRA)
_MOST_CAUSES = 15


def run_page(answer: RunAnswer) -> Page:
    run, repository = answer.run, answer.repository
    if answer.summary:
        tone, state = Tone.BAD, f"failed with {plural(len(answer.summary.causes), 'cause')}"
    elif answer.conclusion == "success":
        tone, state = Tone.GOOD, "passed"
    else:
        tone, state = Tone.FAINT, f"ended: {answer.conclusion}" if answer.conclusion else "has no failure"
    yield Title([f"{run.workflow} #{run.number} {state}", "" if answer.conclusion else " so far"], tone)
    place = f"pull request #{run.pull.number}" if run.pull else run.branch or "no branch"
    yield Facts(
        [
            (
                "Run",
                [
                    Text(str(run.id), url=repository.run_url(run.id)),
                    f", {phrases.ago(answer, run.created_at)}",
                ],
            ),
            ("Attempt", [f"{answer.attempt} of {answer.attempts}"] if answer.attempts > 1 else []),
            ("Commit", [phrases.commit_link(repository, run.sha), f" of {place} ({run.event})"]),
            ("Jobs", [phrases.tally_text(answer.jobs)]),
        ]
    )
    if answer.summary:
        yield from _failures(repository, [answer.summary])
    for earlier in answer.earlier[-3:]:
        yield Heading(f"Attempt {earlier.attempt} had failed")
        yield from (_cause(repository, cause) for cause in earlier.causes[:3])
    yield phrases.freshness(answer)


def pull_page(answer: PullAnswer) -> Page:
    causes = [cause for _, cause in distinct_causes(answer.summaries)]
    own = sum(map(may_be_own, causes))
    if own:
        tone, state = Tone.BAD, f"has {plural(own, 'failure')} to look at"
        state += (
            f", and {len(causes) - own:,} that it does not seem to have caused" if own < len(causes) else ""
        )
    elif causes:
        tone, state = Tone.WARN, f"has {plural(len(causes), 'failure')} that it does not seem to have caused"
    else:
        tone, state = _without_causes(answer.jobs, finished=not answer.running)
    yield Title([Text(f"#{answer.number}", url=answer.repository.pull_url(answer.number)), f" {state}"], tone)
    yield Facts(
        [
            ("Commit", [phrases.commit_link(answer.repository, answer.sha)]),
            ("Jobs", [phrases.tally_text(answer.jobs)]),
            ("Running", [phrases.names(answer.running)] if answer.running else []),
        ]
    )
    yield from _failures(answer.repository, answer.summaries)
    yield phrases.freshness(answer)


def commit_page(answer: CommitAnswer) -> Page:
    tone, state = _without_causes(answer.jobs, finished=True)
    yield Title([phrases.commit_link(answer.repository, answer.commit.sha), f" {state}"], tone)
    yield Facts(
        [
            ("Title", [answer.commit.title] if answer.commit.title else []),
            ("Author", [answer.commit.author] if answer.commit.author else []),
            ("Branch", [phrases.names(answer.branches) or "none that is watched"]),
            ("Jobs", [phrases.tally_text(answer.jobs)]),
        ]
    )
    for heading, incidents in (
        ("First seen on this commit", answer.began),
        ("A suspect for", answer.suspected),
        ("Fixed by this commit", answer.fixed),
    ):
        if incidents:
            yield Heading(heading)
        for incident in incidents[:_MOST_CAUSES]:
            line: Line = [Text(incident.id, code=True), f" {incident.facts.title}"]
            standing = incident.facts.standing.sentence()
            if fix := incident.relapse_after(answer.commit.sha):
                standing = f"{fix.sentence()}, then broke again. {standing}"
            yield Entry(line, [[Text(standing, Tone.FAINT)]])
    yield from _failures(answer.repository, answer.summaries)
    yield from _failures(answer.repository, answer.overtaken, "What failed, and passed when it ran again")
    yield phrases.freshness(answer)


def _without_causes(jobs: Tally, *, finished: bool) -> tuple[Tone, str]:
    if jobs.failed:
        return Tone.BAD, f"failed in {plural(jobs.failed, 'job')}"
    if not jobs.passed:
        return Tone.FAINT, "has no job that passed or failed"
    if jobs.cancelled or not finished:
        return Tone.FAINT, "has no failure, but not every job has finished"
    return Tone.GOOD, "passed every job that has reported"


def _failures(repository: Repository, summaries: Sequence[RunSummary], heading: str = "What failed") -> Page:
    causes = [cause for _, cause in distinct_causes(summaries)]
    causes.sort(key=lambda cause: _WORST_FIRST.index(cause.verdict))
    if not causes:
        return
    yield Heading(heading)
    yield from (_cause(repository, cause) for cause in causes[:_MOST_CAUSES])
    yield from phrases.more(len(causes), _MOST_CAUSES, "cause")
    for fate, jobs in (
        ("Cancelled", [job for summary in summaries for job in summary.cancelled]),
        ("Failed only as a consequence", [job for summary in summaries for job in summary.consequences]),
    ):
        if jobs:
            yield Aside([f"{fate}: {phrases.names(jobs, 2)}."])
    warnings = sorted(
        (each for summary in summaries for each in summary.warnings), key=lambda each: -each.count
    )
    for warning in warnings[:3]:
        times = f", {warning.count:,} times" if warning.count > 1 else ""
        yield Aside([f"Warning{times}: {wording.one_line(warning.message, 160)}"])


def _cause(repository: Repository, found: RunCause) -> Entry:
    first, others = found.jobs[0], len(found.jobs) - 1
    tests = (
        f" and {plural(found.test_count - 1, 'more test')}"
        if found.cause.test and found.test_count > 1
        else ""
    )
    cause = found.cause
    title = wording.cause_title(cause) if cause.line else wording.why_no_error(cause, found.step)
    verdict = Text(wording.VERDICTS[found.verdict], Tone.BAD if may_be_own(found) else Tone.WARN)
    follow = [
        [Command(f"incident {found.incident_id}")] if found.incident_id else [],
        [Command(f"flake {found.cause.signature}")] if found.verdict is Verdict.FLAKY else [],
        [Command(f"log {first.job_id}")] if first.job_id else [],
    ]
    return Entry(
        [verdict, ": ", Text(title + tests, Tone.STRONG)],
        [
            [
                "In ",
                phrases.job_link(repository, first),
                f" and {plural(others, 'more job')}" if others else "",
            ],
            ["Why: ", Prose(found.evidence)],
            phrases.joined(follow),
        ],
    )
