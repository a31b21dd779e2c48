"""Evidence that a failure comes and goes, and what is done about it."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Literal

from whyred.model.base import Model
from whyred.model.result import Cause, JobRef


class Sign(StrEnum):
    """How a sighting suggests a flake, from the strongest sign to the weakest."""

    RERUN = "rerun"  # failed, then passed in a later attempt of the run
    RETRY = "retry"  # failed, then passed within one log
    LONE = "lone"  # failed on a branch, between two passes
    PULL = "pull"  # failed on a pull request: evidence only beside unrelated ones


class Sighting(Model):
    """One run in which a cause showed. A run gives one piece of evidence at most."""

    sign: Sign
    cause: Cause
    job: JobRef
    family_key: str
    at: datetime
    sha: str
    platform: str = ""
    seconds: int = 0
    branch: str | None = None  # the watched branch, or the pull request's base
    pull: int | None = None
    author: str | None = None
    fork: bool = False
    passed_before: datetime | None = None  # when the job last began a run that passed
    explained: bool = False  # its commit held an incident's cause, so it is no evidence

    @property
    def passed_again(self) -> bool:
        """Whether the same code then passed, which proves that the failure was not certain."""
        return self.sign in (Sign.RERUN, Sign.RETRY)

    @property
    def started_at(self) -> datetime:
        return self.at - timedelta(seconds=self.seconds)


class Flake(Model):
    """A test and signature, or a job's failure with no test, with evidence of coming and going."""

    key: str
    cause: Cause
    jobs: tuple[str, ...]
    pieces: int  # sightings that count as evidence
    flaky_since: datetime | None = None  # None: too little evidence so far
    needs_forks: bool = False  # without forks' logs the evidence is too little, so it excuses nothing
    marked_by: str | None = None  # the person who marked it as flaky
    can_quarantine: bool = False  # it failed and then passed in a run that was not a fork's
    evidence: tuple[Sighting, ...] = ()  # the newest few
    platforms: tuple[str, ...] = ()
    failures: int = 0
    runs: int = 0
    rate: float = 0
    rate_low: float = 0  # 95% Wilson interval
    rate_high: float = 1
    pulls_hit: int = 0
    minutes_lost: float = 0
    last_seen_at: datetime

    @property
    def is_flaky(self) -> bool:
        return self.flaky_since is not None


class Checkpoint(Model):
    """A test's passes in a row up to some time, so that older outcomes need not be read again."""

    at: datetime
    passes: int = 0


class QuarantinedTest(Model):
    test: str
    signatures: tuple[str, ...] = ()  # none: a person disabled it, whatever it fails with
    reasons: tuple[str, ...] = ()  # the errors behind those signatures
    passes: int = 0  # in a row, since it last failed
    rate: float | None = None  # how often it failed when it was quarantined; None: not measured
    families: tuple[str, ...] = ()  # of the jobs in which it is known to fail, as "<workflow> / <job>"
    suite: str | None = None  # its package, file or class: a quiet runner reports only that as passed
    checkpoint: Checkpoint | None = None


class Quarantine(Model):
    """A `DISABLED <test>` or `UNSTABLE <job>` issue. Open means in force."""

    issue: int
    url: str
    is_open: bool
    tests: tuple[QuarantinedTest, ...] = ()
    job: str | None = None  # the job that an UNSTABLE issue names
    platforms: tuple[str, ...] = ()  # none: all
    by_whyred: bool = False
    opened_at: datetime  # when it was opened, or last reopened
    closed_at: datetime | None = None
    expires_at: datetime | None = None
    updated_at: datetime
    title: str = ""
    problem: str | None = None  # what is wrong with its `Platforms:` line
    detached: Literal["retitled", "deleted"] | None = None  # the issue no longer controls a quarantine
    requested_by: str | None = None  # the person who asked whyred to file it
    retired: bool = False  # whyred closed it, or is about to
