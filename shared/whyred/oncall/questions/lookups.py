"""Finds the commit, cause, line or test that a person names in a correction."""

from collections import deque
from itertools import islice
from typing import NamedTuple

from whyred import wording
from whyred.errors import BadInput
from whyred.model.blame import Suspect
from whyred.model.incident import Incident
from whyred.model.result import Cause, JobRef
from whyred.oncall.questions.flakes import known_flakes
from whyred.oncall.questions.incidents import KeyedCause, causes_of, index_rows, open_incidents
from whyred.oncall.questions.logs import MAX_LINE, job_log, log_lines
from whyred.oncall.questions.names import Ambiguous, NothingNamed, choose, typed
from whyred.oncall.questions.reader import Reader
from whyred.oncall.questions.runs import find_sha, recent_summaries

_LINES_BEFORE, _LINES_AFTER = 6, 4
_LONGEST_CONTEXT_LINE = 200
_MOST_MATCHES = 10
_MOST_CAUSES_OF_A_TEST = 10
_SHORTEST_SHA = 4


class FoundLine(NamedTuple):
    job: JobRef
    line_number: int
    line: str
    first_excerpt_line: int
    excerpt: tuple[str, ...]


class KnownTest(NamedTuple):
    name: str  # the test, or the key of a failure that has none
    causes: tuple[Cause, ...]


def find_commit(reader: Reader, incident: Incident, text: str) -> Suspect:
    """Look among its suspects first: one from a merged branch is in no branch's history."""
    prefix = typed(text, "commit").lower()
    suspects = incident.investigation.suspects if incident.investigation else ()
    matching = [each for each in suspects if len(prefix) >= _SHORTEST_SHA and each.sha.startswith(prefix)]
    if len(matching) == 1:
        return matching[0]
    sha = find_sha(reader, text)
    if suspect := next((each for each in suspects if each.sha == sha), None):
        return suspect
    commit = reader.store.commits().get(f"{sha}#{incident.branch}")
    if commit is None:
        raise NothingNamed(f"The commit {wording.short(sha)} is not on {incident.branch}")
    return Suspect(sha=sha, title=commit.title, author=commit.author)


def find_cause(reader: Reader, incident: Incident, text: str) -> KeyedCause:
    causes = causes_of(reader, incident, most=len(incident.keys))
    by_key = {each.key: each for each in causes}
    by_words = {f"{wording.cause_title(each.cause)}  {each.key}": each for each in causes}
    return by_key.get(text.strip()) or choose("cause of the incident", text, by_words)


def find_line(reader: Reader, incident: Incident, text: str, job_id: int | None = None) -> FoundLine:
    """Find a line by its number, or by text that only it has. Of identical lines, the first is taken."""
    log = job_log(reader, str(job_id or incident.sample.job_id))
    if log.job.job not in incident.jobs:
        raise BadInput(f"The job {log.job.job} is not one of incident {incident.id}'s")
    wanted = typed(text, "line")
    if wanted.isdecimal():
        number = int(wanted)
    else:
        matches: dict[str, int] = {}
        for place, line in enumerate(log_lines(reader.blobs, log), 1):
            if wanted.casefold() in line.casefold() and len(matches) < _MOST_MATCHES:
                matches.setdefault(line.strip(), place)
        if len(matches) > 1:
            choices = (f"{place:>6}  {wording.one_line(line, 100)}" for line, place in matches.items())
            raise Ambiguous(f"More than one line has {wanted!r}; give its number", choices)
        if not matches:
            raise NothingNamed(f"No line of the log of {log.job.job} has {wanted!r}")
        (number,) = matches.values()
    numbered = islice(enumerate(log_lines(reader.blobs, log), 1), min(number, 1 << 40) + _LINES_AFTER)
    around = dict(deque(numbered, maxlen=_LINES_BEFORE + 1 + _LINES_AFTER))
    if not around.get(number, "").strip():
        raise NothingNamed(f"Line {number:,} of the log of {log.job.job} is empty or past its end")
    cut = {
        place: line[: MAX_LINE if place == number else _LONGEST_CONTEXT_LINE]
        for place, line in around.items()
    }
    line = cut[number] = cut[number].removeprefix("##[error]")
    return FoundLine(log.job, number, line, min(cut), tuple(cut.values()))


def find_test(reader: Reader, text: str) -> KnownTest:
    """Look among flakes, incidents, recent failures and earlier marks, by name, key or incident id."""
    wanted, rows = typed(text, "test"), index_rows(reader)
    causes = [flake.cause for flake in known_flakes(reader)] + [row.cause for row in rows]
    incident = reader.store.incidents().get(wanted[:100])  # a withdrawn one is not among the rows
    causes += [incident.cause] if incident else []
    causes += [found.cause for summary in recent_summaries(reader) for found in summary.causes]
    causes += [cause for ruled in reader.store.flake_rulings().query() for cause in ruled.causes]
    for branch in reader.branches:
        crowded = (each for each in open_incidents(reader, branch) if len(each.keys) > 1)
        causes += [keyed.cause for incident in crowded for keyed in causes_of(reader, incident)]
    by_name: dict[str, dict[str | None, Cause]] = {}
    for cause in causes:
        if name := cause.test or cause.signature:
            by_name.setdefault(name, {}).setdefault(cause.signature, cause)
    named = [incident.cause] if incident else [each for each in causes if each.signature == wanted]
    name = next((each.test or each.signature for each in named), None)
    name = name or choose("test", wanted, {each.test: each.test for each in causes if each.test})
    return KnownTest(name, tuple(by_name[name].values())[:_MOST_CAUSES_OF_A_TEST])
