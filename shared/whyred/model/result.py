"""How one job ended: the fact that everything else is derived from."""

from datetime import datetime
from typing import NamedTuple

from pydantic import Field

from whyred.category import Category
from whyred.model.base import Model
from whyred.model.outcome import Outcome as Outcome


class Step(NamedTuple):
    name: str
    outcome: Outcome
    seconds: int


class Cause(Model):
    category: Category = Category.UNKNOWN
    signature: str | None = None
    line: str | None = None
    test: str | None = None
    message: str | None = None  # a failed test's own error, where `line` is something else
    file: str | None = None
    suite: str | None = None  # a failed test's package, file or class, which a log may show to pass whole
    generic: bool = False  # too unspecific to show that two failures are the same
    guessed: bool = False  # nothing in the log tells the category
    consequence: bool = False  # usually follows from another job's failure
    further: bool = False  # a later finding of the checker whose first is another cause
    lacks_log: bool = False  # it is unknown because the job's log could not be downloaded


class JobRef(Model):
    job: str  # "<workflow> / <job>"
    job_id: int
    run_id: int


class Result(Model):
    job_id: int
    run_id: int
    run_number: int
    attempt: int = 1
    workflow_id: int
    workflow: str
    name: str
    sha: str
    event: str = "push"
    branch: str | None = None  # None: its run is not watched
    fork: bool = False  # its run tests a fork's code, so a stranger wrote its log
    outcome: Outcome
    run_created_at: datetime
    finished_at: datetime
    seconds: int = 0
    labels: tuple[str, ...] = ()
    runner: str | None = None  # the machine's name; None on the CI service's own, which are used once
    waited: int = 0  # seconds, for a runner
    bad_runner: bool = False  # its machine was failing every job, so it says nothing about the job or commit
    steps: tuple[Step, ...] = ()  # kept in a family's timeline only
    failed_step: str | None = None
    causes: tuple[Cause, ...] = ()  # best first; a failed job has at least one, if only an unknown one
    more_causes: bool = False  # some were left out
    other_causes: str = ""  # fingerprints of those, as far as they are known; in a family's timeline only
    others_on_base: bool = False  # the family's last run on the base branch had all that were left out
    test_count: int = 0  # tests that failed
    recovered: tuple[Cause, ...] = ()  # failed, then passed within this job
    warnings: dict[str, int] = Field(default_factory=dict)
    has_passes: bool = False  # the names of the tests that it passed are in the blob store
    # For tests that failed earlier: whether this job was seen to pass them.
    passed: dict[str, bool] = Field(default_factory=dict)
    ignored: tuple[str, ...] | None = None  # it passed, yet its log shows these signatures; None: not read
    excused: bool = False  # failed because another job did, or was allowed to fail
    allowed: bool = False  # excused for the second reason; in a family's timeline only

    @property
    def job(self) -> str:
        return f"{self.workflow} / {self.name}"

    @property
    def ref(self) -> JobRef:
        return JobRef(job=self.job, job_id=self.job_id, run_id=self.run_id)

    def failed_with(self, cause: Cause) -> bool:
        return any(each.signature == cause.signature for each in self.causes)


class PlacedResult(Result):
    seq: int  # of its commit on the branch
    shards: int = 0  # that its run lists, where their names give no total; 0: not looked up
    related: tuple[str, ...] = ()  # keys of its causes whose test or tested code changed since the last pass
    unanswered: bool = False  # it failed, time passed, and no later result of the job was on its way
