"""Bisections and reverts as they are stored, and what people have asked for."""

from datetime import datetime
from typing import Literal

from whyred.model.base import Model
from whyred.model.blame import BisectionState, RevertReport, Suspect, Trial


class StoredTrial(Trial):
    branch: str
    planned_at: datetime
    dispatched_at: datetime | None = None  # set before the call, so the call may not have got through
    is_accepted: bool = False  # GitHub is known to have taken the call
    is_cleaned_up: bool = False  # its branch is gone
    is_obsolete: bool = False  # of an earlier bisection, and kept only so that its branch is deleted
    resent_jobs: tuple[int, ...] = ()  # whyred has made up for the webhooks of these
    reason: str = ""  # why it is undecided


class Bisection(Model):
    incident_id: str
    branch: str
    state: BisectionState
    reason: str = ""
    # The last good commit, then each commit up to the first bad one. Each is the first parent of the next.
    commits: tuple[str, ...]
    is_prepared: bool = False  # False: `commits` holds only the two ends so far
    reverts: tuple[tuple[str, str], ...] = ()  # each commit that is reverted within the range, and its revert
    failures_needed: int = 1  # on one commit, before anything is concluded from them
    trials: tuple[StoredTrial, ...] = ()
    guess: Suspect | None = None
    started_by: str | None = None
    started_at: datetime
    first_trial: int = 0  # trials before this one were inherited from an earlier bisection
    stalled_since: datetime | None = None  # GitHub has failed every step since then
    check_at: datetime | None = None  # a message is on its way that will arrive then


class Revert(RevertReport):
    incident_id: str
    requested_at: datetime


class ListedExperiment(Model):
    at: datetime
    kind: Literal["rerun", "bisection", "revert"]
    subject: str
    state: str
    reason: str
    by: str | None = None  # None: whyred decided on it
    run_id: int | None = None
    incident_id: str | None = None
    pull: int | None = None


class ExperimentRequest(Model):
    by: str
    at: datetime


class Requests(Model):
    """The latest request of each kind about one incident. People write it, and the investigator reads it."""

    start_bisection: ExperimentRequest | None = None
    stop_bisection: ExperimentRequest | None = None
    revert: ExperimentRequest | None = None
    revert_sha: str | None = None
