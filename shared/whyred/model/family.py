"""What is derived for one job family on one branch."""

from datetime import datetime, timedelta

from whyred.model.base import Model
from whyred.model.result import Cause, JobRef, Step

Order = tuple[int, int, int]  # the commit's `seq`, the run's number and the attempt
RunPlace = tuple[int, int]  # the commit's `seq` and the run's number
# Workflows that one push starts are created seconds apart; that is no order between them.
SAME_PUSH = timedelta(minutes=5)


class Point(Model):
    """A place in a branch's history."""

    seq: int
    run_number: int
    attempt: int = 1
    sha: str
    run_created_at: datetime
    at: datetime  # when the job finished

    @property
    def order(self) -> Order:
        """Sorts one workflow's results."""
        return self.seq, self.run_number, self.attempt

    @property
    def run_place(self) -> RunPlace:
        return self.seq, self.run_number

    @property
    def moment(self) -> tuple[int, datetime, int]:
        """Sorts the results of different workflows."""
        return self.seq, self.run_created_at, self.attempt

    def seen_by(self, moment: datetime) -> "Point":
        """A first failure's run may be slow, and then the branch was red since a later one's ended."""
        return self.model_copy(update={"at": moment}) if moment < self.at else self

    def is_after(self, other: "Point") -> bool:
        if self.seq != other.seq:
            return self.seq > other.seq
        if self.run_created_at == other.run_created_at:
            return self.attempt > other.attempt
        return self.run_created_at - other.run_created_at > SAME_PUSH


class Span(Model):
    """One cause in consecutive results of one family."""

    key: str  # the signature, or the family and step of a failure that has none
    family_key: str
    family: str
    workflow: str
    cause: Cause
    rank: int = 0  # among the causes of its first sighting; 0 explains that job best
    step: str | None = None
    steps: tuple[Step, ...] = ()  # of the last sighting, while the span is open: tells renames from removals
    jobs: tuple[str, ...]
    sample: JobRef  # the first sighting
    latest: JobRef
    first: Point
    last: Point
    count: int = 1
    scheduled: bool = False
    seconds: int = 0  # how long its first sighting ran
    platform: str = ""
    machine: str | None = None  # the one named machine that had all of these infrastructure failures
    test_count: int = 0
    last_good: Point | None = None
    last_good_job: JobRef | None = None
    earlier_runs: int = 0  # results that the family had before, and how many showed this cause
    earlier_failures: int = 0
    checked: Point | None = None  # the newest result since `last` that did not clear it
    lapsed: bool = False  # the step has since failed without this cause
    untested: str | None = None  # the job is green, but the step was "removed", "skipped" or "ignored"
    cleared: Point | None = None
    removed_at: datetime | None = None  # the family left its workflow
    unanswered: bool = False  # the wait for a later result of the job ended, and none was on its way
    related: bool = False  # it began with a change to the failing test or to the code that it tests
    reopened_at: datetime | None = None  # a person reopened its incident, so no earlier ending counts

    @property
    def id(self) -> str:
        return f"{self.first.seq:010}#{self.first.run_number:010}#{self.first.attempt:03}#{self.family_key}"

    @property
    def is_open(self) -> bool:
        return self.cleared is None and self.removed_at is None

    def may_end_at(self, moment: datetime) -> bool:
        return self.reopened_at is None or moment > self.reopened_at


class Streak(Model):
    """A family's failures in a row. It takes `thresholds.streak` of them to be shown."""

    family: str
    branch: str
    jobs: tuple[str, ...]  # those that failed in the newest result
    first_bad: Point
    last_bad: Point
    last_good: Point | None = None
    failures: int = 1
    keys: tuple[str, ...] = ()  # of the newest result's causes
    cause: Cause
    latest: JobRef
    untested: bool = False


class Family(Model):
    """A job with its shards. Every result reads this item, so it is kept small."""

    key: str
    name: str
    workflow_id: int
    seen_at: datetime  # refreshed now and then, to keep the item from expiring
    troubled: bool = False  # it is red, or a cause has not been cleared
    last_trouble: Order | None = None  # a pass beyond this changes nothing unless `troubled`
    formerly: tuple[str, ...] = ()  # keys it had under earlier names, oldest first
    renamed_to: str | None = None  # the family that goes on with its results, after a rename or as shards
    removed_at: datetime | None = None  # when the first run without it was created
    job: str | None = None  # the name of one of its jobs
    shards: tuple[str, ...] = ()  # keys of the families that turned out to be its other shards

    @property
    def job_name(self) -> str:
        return self.job or self.name.partition(" / ")[2]

    @property
    def lineage(self) -> tuple[str, ...]:
        """Every key that its results are stored under, beginning with the oldest."""
        return tuple(dict.fromkeys((*self.formerly, self.key, *self.shards)))


class FamilyState(Model):
    spans: tuple[Span, ...] = ()
    streaks: tuple[Streak, ...] = ()  # one, unless what looked like shards are separate jobs
    counted: tuple[Order, ...] = ()  # the failures in the window that the streaks and open spans include


class ResultKey(Model):
    """Where a result is in the timelines of its branch."""

    family_key: str
    timeline_key: str
    job_id: int


class ResultNote(Model):
    """What was learned about a stored result. The fields are `PlacedResult`'s, and None changes nothing."""

    result: ResultKey
    ignored: tuple[str, ...] | None = None
    is_assumed: bool = False  # the log could not be read, so `ignored` replaces no earlier answer
    unanswered: bool | None = None
    related: tuple[str, ...] | None = None
    shards: int | None = None
    excused: bool | None = None
    allowed: bool | None = None


class LoneFailure(Model):
    """A first failure that nothing has confirmed yet."""

    result: ResultKey
    keys: tuple[str, ...]  # of its causes that wait
    job_name: str
    workflow_id: int
    point: Point
    seconds: int  # how long the job ran
    only_tests: bool = False  # every cause of the job is a failed test


class Trouble(Model):
    """A family that is red or has a cause that was not cleared."""

    family_key: str
    workflow_id: int
    events: tuple[str, ...]  # that start its runs
    job_name: str  # of its newest result
    last: Point
    born_red: Point | None = None  # its first result, if it has never passed
    streaks: tuple[Streak, ...] = ()
    uncounted: ResultKey | None = None  # its newest pass, if it takes a job list to count the shards


class Start(Model):
    """The causes that a family first showed on one commit."""

    keys: tuple[str, ...]
    jobs: int
