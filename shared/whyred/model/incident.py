"""One cause on one branch, across all jobs and commits."""

from datetime import datetime
from enum import StrEnum

from whyred.model.base import Model
from whyred.model.family import Point
from whyred.model.result import Cause, JobRef


class Ending(StrEnum):
    FIXED = "fixed"
    REMOVED = "removed"
    DISABLED = "disabled"
    STALE = "stale"
    CLOSED = "closed"
    WITHDRAWN = "withdrawn"


class Progress(StrEnum):
    """Worst first."""

    FAILING = "failing"
    UNTESTED = "untested"  # green, but it no longer runs the step, or ignores its failure
    HIDDEN = "hidden"  # it now fails for another reason
    WAITING = "waiting"  # others were fixed on a commit that it has not run yet
    FIXED = "fixed"
    REMOVED = "removed"


class Affected(Model):
    """How one job family stands with a cause."""

    family: str
    progress: Progress
    since: str  # the commit on which it first failed with the cause
    untested: str | None = None  # the step was "removed", "skipped" or "ignored"


class Episode(Model):
    """A cause from its first bad commit to its end. An incident has several if it relapses."""

    key: str
    cause: Cause
    rank: int = 0  # among the causes of its first failure; 0 explains that job best
    step: str | None = None
    jobs: tuple[str, ...]
    workflows: tuple[str, ...]
    affected: tuple[Affected, ...]
    sample: JobRef  # the first failure
    latest: JobRef
    first_bad: Point
    last_seen: Point
    last_good: Point | None = None
    last_good_job: JobRef | None = None
    fixed: Point | None = None  # the first commit on which it is known to be gone
    failures: int
    test_count: int = 0
    ending: Ending | None = None
    ended_at: datetime | None = None
    dropped: bool = False  # it was withdrawn because a force push took out its first bad commit


class CauseState(Model):
    """The episodes of one cause that are open or could still relapse."""

    key: str
    episodes: tuple[Episode, ...]


class Suspect(Model):
    sha: str
    title: str = ""
    author: str | None = None
    pull: int | None = None
    reasons: tuple[str, ...] = ()  # in words, strongest first; none: it is only in the range
    strong: bool = False  # good enough to mention its author


class Investigation(Model):
    subject: str  # the range and cause that it was made for
    complete: bool = True  # False: GitHub could not be asked everything, so it is made again
    suspects: tuple[Suspect, ...] = ()  # likeliest first
    commits: int = 0  # after the last good, up to the first bad; 0: no code changed
    untested: tuple[str, ...] = ()  # commits in that range on which the failing jobs never ran
    changes: tuple[str, ...] = ()  # what else differs between the last green and the first red log
    owners: tuple[str, ...] = ()  # from CODEOWNERS


class Incident(Episode):
    """Its episode's fields are those of its widest cause, with the jobs of all its causes."""

    id: str
    repository: str
    branch: str
    keys: tuple[str, ...]
    began: Point  # the first bad commit before any relapse
    relapses: int = 0
    lost_fix: Point | None = None  # a force push dropped it, and no other fix has come since
    tests: tuple[str, ...] = ()  # the first few; `test_count` counts all
    excerpt: tuple[str, ...] = ()
    reproduce: str | None = None
    investigation: Investigation | None = None
    opened_at: datetime


class Note(Model):
    by: str
    at: datetime
    text: str


class Handling(Model):
    """What people did about an incident. Apart from it, because they write and `track` derives."""

    taken_by: str | None = None
    taken_at: datetime | None = None
    snoozed_by: str | None = None
    snoozed_until: datetime | None = None
    closed_by: str | None = None
    closed_at: datetime | None = None
    notes: tuple[Note, ...] = ()


class IncidentRef(Model):
    """A row of the index of all incidents by time."""

    id: str
    branch: str
    cause: Cause
    jobs: int
    first_bad_sha: str
    began_at: datetime  # when the first failure finished
    ending: Ending | None = None
    ended_at: datetime | None = None
    fixed_sha: str | None = None
