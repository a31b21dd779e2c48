"""Pieces that several pages share."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from whyred import wording
from whyred.model.blame import Suspect
from whyred.model.handling import Handling
from whyred.model.incident import Ending, IncidentRef
from whyred.model.repository import Commit, Repository
from whyred.model.result import Cause, JobRef
from whyred.oncall.facts import Standing
from whyred.oncall.pages.elements import Aside, Line, Moment, Part, Person, Prose, Text, Tone
from whyred.oncall.questions.reader import Answer
from whyred.oncall.questions.results import Tally
from whyred.oncall.questions.search import SearchHit

NO_CAUSE = "no cause is visible"


def joined(lines: Iterable[Line], separator: str = " · ") -> list[Part]:
    parts: list[Part] = []
    for line in filter(None, lines):
        parts += [separator, *line] if parts else line
    return parts


def ago(answer: Answer, moment: datetime) -> str:
    return f"{wording.duration(answer.freshness.asked_at - moment)} ago"


def freshness(answer: Answer) -> Aside:
    fresh = answer.freshness
    heard = f"last heard from {answer.repository.name} {ago(answer, fresh.last_event_at)}"
    if fresh.stale:
        return Aside([Text(f"Stale data: {heard}.", Tone.WARN), " Are webhooks arriving?"])
    return Aside(["As of ", Moment(fresh.asked_at), f"; {heard}."])


def commit_link(repository: Repository, sha: str) -> Text:
    return Text(wording.short(sha), url=repository.commit_url(sha))


def commit_line(repository: Repository, commit: Commit | Suspect) -> Line:
    title = [wording.one_line(commit.title, 72)] if commit.title else []
    author = [Text(f"by {commit.author}", Tone.FAINT)] if commit.author else []
    return joined([[commit_link(repository, commit.sha)], title, author], " ")


def suspect_line(repository: Repository, suspect: Suspect, reasons: int = 2) -> Line:
    why = [Prose(f"it {'; '.join(suspect.reasons[:reasons])}")] if suspect.reasons else []
    return joined([commit_line(repository, suspect), why], ": ")


def job_link(repository: Repository, job: JobRef, label: str | None = None) -> Text:
    # A broken workflow file starts no job.
    url = repository.job_url(job.run_id, job.job_id) if job.job_id else repository.run_url(job.run_id)
    return Text(label or job.job, url=url)


def names(every: Sequence[str], most: int = 3, total: int | None = None) -> str:
    return wording.listed(
        [wording.one_line(name, 100) for name in every[:most]], most, total=total or len(every)
    )


def cause_text(cause: Cause, limit: int = 200) -> str:
    error = wording.without_workspace(cause.message or cause.line or NO_CAUSE)
    test = wording.short_test_name(cause.test) if cause.test else ""
    return wording.one_line(error if test in error else f"{test}: {error}", limit)


def ending_text(ending: Ending | None) -> Text:
    if ending is None:
        return Text("open", Tone.BAD)
    return Text(ending.value, Tone.GOOD if ending is Ending.FIXED else Tone.FAINT)


def outcome_line(repository: Repository, row: IncidentRef | SearchHit, began_at: datetime) -> Line:
    """`fixed in 1a2b3c4 after 40 min`."""
    line: list[Part] = [ending_text(row.ending)]
    if row.ending is Ending.FIXED and row.fixed_sha:
        line += [" in ", commit_link(repository, row.fixed_sha)]
    if row.ending and row.ended_at:
        line.append(f" after {wording.duration(row.ended_at - began_at)}")
    return line


def standing_line(repository: Repository, standing: Standing) -> Line:
    if standing.sha:
        return [f"{standing.lead} ", commit_link(repository, standing.sha), standing.rest]
    return (
        [f"{standing.lead} ", Person(standing.person), standing.rest]
        if standing.person
        else [standing.sentence()]
    )


def handling_line(handling: Handling) -> Line:
    def states() -> Iterator[Line]:
        if handling.taken_by:
            yield ["Taken by ", Person(handling.taken_by)]
        else:
            yield [Text("Nobody has taken it", Tone.WARN)]
        if handling.snoozed_until:
            yield ["snoozed until ", Moment(handling.snoozed_until)]

    return joined(states())


def note_line(by: str, text: str) -> Line:
    return ["Note from ", Person(by), f": {text}"]


def tally_text(jobs: Tally) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in jobs if count) or "no results"


def more(total: int, shown: int, noun: str) -> Iterator[Aside]:
    if total > shown:
        yield Aside([f"And {wording.plural(total - shown, f'more {noun}')}."])
