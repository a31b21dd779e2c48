"""Pieces that several pages share."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from whyred import wording
from whyred.model.blame import Suspect
from whyred.model.handling import (
    AnyCorrection,
    Assigned,
    CulpritNamed,
    Handling,
    LinePicked,
    MergedIn,
    Reopened,
    SplitOff,
)
from whyred.model.incident import Ending
from whyred.model.repository import Commit, Repository
from whyred.model.result import JobRef
from whyred.oncall.facts import Standing
from whyred.oncall.pages.elements import Aside, Line, Moment, Part, Person, Prose, Text, Tone
from whyred.oncall.questions.reader import Answer
from whyred.oncall.questions.results import Tally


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


def ending_text(ending: Ending | None) -> Text:
    if ending is None:
        return Text("open", Tone.BAD)
    return Text(ending.value, Tone.GOOD if ending is Ending.FIXED else Tone.FAINT)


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


def correction_line(repository: Repository, correction: AnyCorrection) -> Line:
    """Say what a correction did, without who made it."""
    match correction:
        case CulpritNamed(culprit=Suspect() as culprit):
            return ["Named ", commit_link(repository, culprit.sha), " as the culprit"]
        case CulpritNamed():
            return ["Said that no commit is to blame"]
        case MergedIn():
            return ["Merged ", Text(correction.incident_id, code=True), " into this incident"]
        case SplitOff():
            return [f"Split off {wording.plural(len(correction.keys), 'cause')}"]
        case Reopened():
            return ["Reopened"]
        case Assigned():
            return ["Assigned to ", Person(correction.to)]
        case LinePicked():
            return [f"Picked line {correction.line_number:,} as the error"]
