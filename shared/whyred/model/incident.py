"""One cause on one branch, across all jobs and commits."""

from datetime import datetime
from enum import StrEnum

from whyred.model.base import Model
from whyred.model.blame import Investigation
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
