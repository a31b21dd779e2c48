"""The text of the GitHub issue that lists a branch's recurrently failing jobs, and of its comments."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from whyred import markdown, wording
from whyred.model.base import Model
from whyred.model.family import Streak
from whyred.model.handling import Handling
from whyred.model.incident import Incident, IncidentKind
from whyred.model.repository import Repository
from whyred.oncall.facts import incident_facts
from whyred.wording import plural, short

_BEGIN, _END = "<!-- whyred:begin -->", "<!-- whyred:end -->"
_TITLE = re.compile(r"There are \d+ Recurrently Failing Jobs on ")
_JOBS_PER_CAUSE = 40
_JOBS_PER_COMMENTED_CAUSE = 15
_EXPLAINED_JOBS = 100


class Listed(Model):
    """A job as the issue lists it."""

    family_key: str
    cause: str  # Markdown
    since: str


def issue_title(repository: Repository, branch: str, jobs: int) -> str:
    return f"There are {jobs} Recurrently Failing Jobs on {repository.name} {branch}"[: markdown.MAX_TITLE]


def is_issue_title(title: str) -> bool:
    return bool(_TITLE.match(title))


def open_by_key(incidents: Iterable[Incident]) -> dict[str, Incident]:
    """Return the open breaks by the keys of their causes."""
    breaks = [each for each in incidents if each.ending is None and each.kind is IncidentKind.BREAK]
    return {key: incident for incident in reversed(breaks) for key in incident.keys}


def incident_of(streak: Streak, by_key: Mapping[str, Incident]) -> Incident | None:
    return next((by_key[key] for key in streak.keys if key in by_key), None)


def cause_of(streak: Streak, incident: Incident | None) -> str:
    if incident:
        return markdown.code(wording.incident_title(incident, 200))
    error = streak.cause.message or streak.cause.line
    if not error:
        return wording.why_no_error(streak.cause).capitalize()
    return markdown.code(wording.without_workspace(error), 200)


def issue_section(repository: Repository, streaks: Sequence[Streak], by_key: Mapping[str, Incident]) -> str:
    """Return the list between two markers, so that what people write around it can be kept."""
    groups: dict[str, tuple[Incident | None, list[Streak]]] = {}
    for streak in sorted(streaks, key=lambda streak: (streak.first_bad.seq, streak.family)):
        incident = incident_of(streak, by_key)
        groups.setdefault(cause_of(streak, incident), (incident, []))[1].append(streak)
    parts = [] if streaks else ["No job is failing recurrently."]
    for cause, (incident, members) in groups.items():
        jobs = [_job_line(repository, streak) for streak in members]
        parts += [f"### {cause}", *_about(repository, incident), _bullets(jobs, _JOBS_PER_CAUSE)]
    parts.append(
        "<sub>whyred keeps this list up to date, closes the issue on green and reopens it on red.</sub>"
    )
    text = markdown.clamp("\n\n".join(parts), markdown.MAX_BODY - 10_000)
    return f"{_BEGIN}\n{text}\n{_END}"


def with_section(body: str, section: str) -> str:
    before, begins, rest = body.partition(_BEGIN)
    _, ends, after = rest.partition(_END)
    return (
        f"{before}{section}{after}"
        if begins and ends
        else f"{body.replace(_BEGIN, '')}\n\n{section}".lstrip()
    )


def change_comment(
    repository: Repository,
    started: Mapping[str, Listed],
    stopped: Mapping[str, Listed],
    why: Mapping[str, str],
) -> str:
    since = {job: f"since {commit_link(repository, entry.since)}" for job, entry in started.items()}
    parts = []
    for verb, jobs, notes in (("started", started, since), ("stopped", stopped, why)):
        for cause, names in _by_cause(jobs).items():
            lines = [f"{markdown.code(job)} {notes.get(job, '')}".rstrip() for job in names]
            heading = f"**{plural(len(lines), 'job')} {verb} failing:** {cause}"
            parts += [heading, _bullets(lines, _JOBS_PER_COMMENTED_CAUSE)]
    return markdown.clamp("\n\n".join(parts))


def jobs_to_explain(stopped: Mapping[str, Listed]) -> list[str]:
    """Return the first jobs that a comment would list. Finding why one stopped failing costs reads."""
    shown = (job for names in _by_cause(stopped).values() for job in names[:_JOBS_PER_COMMENTED_CAUSE])
    return list(islice(shown, _EXPLAINED_JOBS))


def _by_cause(jobs: Mapping[str, Listed]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for job, entry in sorted(jobs.items()):
        names.setdefault(entry.cause, []).append(job)
    return names


def commit_link(repository: Repository, sha: str) -> str:
    return markdown.link(repository.commit_url(sha), short(sha))


def _about(repository: Repository, incident: Incident | None) -> list[str]:
    if incident is None:
        return []
    job = incident.sample
    url = repository.job_url(job.run_id, job.job_id)
    text = f"First seen on {commit_link(repository, incident.first_bad.sha)} ({markdown.link(url, 'log')})."
    facts = incident_facts(incident, Handling(), incident.last_seen.at)
    if facts.suspects:
        reason = markdown.prose(facts.suspects[0].reasons[0])
        text += f" {facts.blame_word}: {commit_link(repository, facts.suspects[0].sha)}. It {reason}."
    elif sentence := facts.why_no_suspect:
        text += f" {sentence}."
    return [text]


def _job_line(repository: Repository, streak: Streak) -> str:
    since = commit_link(repository, streak.first_bad.sha)
    text = f"{markdown.code(streak.family)} has failed consecutively since {since}"
    return text + ("; it is now green without passing the step that failed" if streak.untested else "")


def _bullets(lines: Sequence[str], most: int) -> str:
    more = [f"and {len(lines) - most:,} more"] if len(lines) > most else []
    return "\n".join(f"- {line}" for line in [*lines[:most], *more])
