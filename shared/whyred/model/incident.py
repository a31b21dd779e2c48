"""One cause on one branch, across all jobs and commits."""

from datetime import datetime
from enum import StrEnum

from whyred.category import Category
from whyred.model.base import Model
from whyred.model.blame import Investigation, Suspect
from whyred.model.family import Point
from whyred.model.result import Cause, JobRef


class IncidentKind(StrEnum):
    BREAK = "break"  # jobs fail on a watched branch
    MERGE_QUEUE = "merge_queue"  # one cause blocks the merge queue
    RUNNER = "runner"  # one machine fails the jobs that it takes
    WAIT = "wait"  # jobs wait too long for a runner


class Confirmation(StrEnum):
    """What showed that a failure is more than a passing one."""

    KIND = "kind"  # a build, lint or configuration error with a specific line does not flake
    SIBLING = "sibling"  # another job of the same run failed with the same cause
    FAMILIES = "families"  # several jobs failed with it on one commit
    WIDE = "wide"  # its commit broke many jobs in many ways
    REPEAT = "repeat"  # the job's next result failed with it too
    RERUN = "rerun"  # it failed again on the same commit
    SCHEDULE = "schedule"  # a scheduled run failed, and the next one is far off
    TIME = "time"  # time passed, and no later result of the job is on its way
    CHANCE = "chance"  # a known flake failed more often than its rate explains


class Ending(StrEnum):
    FIXED = "fixed"
    REMOVED = "removed"
    DISABLED = "disabled"
    STALE = "stale"
    CLOSED = "closed"
    WITHDRAWN = "withdrawn"


class Progress(StrEnum):
    """How one family stands with a cause, from worst to best."""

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
    confirmed_by: Confirmation | None = None
    reverted: bool = False  # it was fixed by a revert
    reverted_sha: str | None = None  # the commit that was reverted, where that is known

    @property
    def fixed_sha(self) -> str | None:
        """The commit that fixed it. An outage has none: it ends by itself, on whichever commit runs next."""
        if self.fixed is None or self.cause.category is Category.INFRA:
            return None
        return None if self.fixed.sha == self.last_seen.sha else self.fixed.sha


class PastEpisode(Model):
    """A stretch of red that ended before the incident relapsed."""

    first_bad_sha: str
    began_at: datetime  # when its first failure finished
    ending: Ending
    ended_at: datetime
    fixed_sha: str | None = None
    reverted_sha: str | None = None  # the commit that its fix reverted, where that is known
    reverted: bool = False
    failures: int = 0
    suspect: Suspect | None = None  # whom whyred blamed for it, by the evidence alone


class CauseState(Model):
    """The episodes of one cause that are open or could still relapse."""

    key: str
    episodes: tuple[Episode, ...]

    @property
    def is_open(self) -> bool:
        return any(episode.ending is None for episode in self.episodes)


class Incident(Episode):
    """Causes that broke together. The episode's fields describe the widest one, with the jobs of all."""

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
    kind: IncidentKind = IncidentKind.BREAK
    subject: str = ""  # the runner's name or the pool's labels, if it is about one
    earlier: tuple[PastEpisode, ...] = ()  # oldest first; the episode's own fields describe the newest
    merged_into: str | None = None  # a person merged it into this incident, so it is withdrawn

    @property
    def fixed_sha(self) -> str | None:
        return super().fixed_sha if self.kind is IncidentKind.BREAK else None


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
    kind: IncidentKind = IncidentKind.BREAK
    subject: str = ""  # the runner's name or the pool's labels, if it is about one
    reverted: bool = False
    reverted_sha: str | None = None
    earlier: tuple[PastEpisode, ...] = ()  # oldest first; `began_at` is of the newest episode
    merged_into: str | None = None
