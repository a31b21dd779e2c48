"""Questions that a branch's writer hands to `download`, and their answers.

The writer handles one message at a time, so it must not wait for GitHub itself.
"""

from datetime import datetime
from typing import Literal

from whyred.messages.base import Message
from whyred.model.family import LoneFailure, ResultNote
from whyred.model.run import Scope


class BranchMessage(Message):
    branch: str

    @property
    def scope(self) -> Scope:
        return Scope(kind="branch", name=self.branch)


class GreenLogsWanted(BranchMessage):
    """Do these passed jobs still show an error in their logs?"""

    kind: Literal["green_logs_wanted"] = "green_logs_wanted"
    assumed: tuple[ResultNote, ...]  # for each job, the answer if its log cannot be read
    asked_at: datetime


class JobListWanted(BranchMessage):
    """Which jobs did this finished run have?"""

    kind: Literal["job_list_wanted"] = "job_list_wanted"
    workflow_id: int
    seq: int
    run_number: int
    failed_tries: int = 0


class LoneFailuresDue(BranchMessage):
    """Is a later result on its way for these first failures, which are all of one run?"""

    kind: Literal["lone_failures_due"] = "lone_failures_due"
    failures: tuple[LoneFailure, ...]
    due_at: datetime


class JobsListed(BranchMessage):
    """A run's job list is now stored with its attempt."""

    kind: Literal["jobs_listed"] = "jobs_listed"
    workflow_id: int


class ResultsNoted(BranchMessage):
    kind: Literal["results_noted"] = "results_noted"
    notes: tuple[ResultNote, ...]


Lookup = GreenLogsWanted | JobListWanted | LoneFailuresDue
