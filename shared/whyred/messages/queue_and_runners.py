"""What `track` passes to the single writers of a merge queue and of a repository's runners."""

from typing import Literal

from whyred.messages.base import Message
from whyred.model.result import Result
from whyred.model.run import Attempt, Run


class MachineFailed(Message):
    """A job failed on a named machine for an infrastructure reason. The machine is judged before the job."""

    kind: Literal["machine_failed"] = "machine_failed"
    run: Run
    result: Result


class QueueRunChanged(Message):
    """A job of a merge queue's run failed, or the run finished."""

    kind: Literal["queue_run_changed"] = "queue_run_changed"
    branch: str
    run: Run
    result: Result | None = None
    attempt: Attempt | None = None
