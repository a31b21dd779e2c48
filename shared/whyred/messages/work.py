"""What `download`, `classify` and `track` hand on."""

from datetime import datetime
from typing import Literal

from whyred.messages.base import Message
from whyred.model.diagnosis import Evidence
from whyred.model.result import Result
from whyred.model.run import Attempt, Run, Scope


class EvidenceStored(Message):
    kind: Literal["evidence_stored"] = "evidence_stored"
    evidence: Evidence


class ResultFound(Message):
    kind: Literal["result_found"] = "result_found"
    run: Run
    result: Result


class AttemptFinished(Message):
    kind: Literal["attempt_finished"] = "attempt_finished"
    attempt: Attempt


class SettleDue(Message):
    """Asks `track` to derive a scope's state. Anyone may send it, at any time, any number of times."""

    kind: Literal["settle_due"] = "settle_due"
    scope: Scope
    # Look again although no result arrived: time passed, a person acted, or another scope changed.
    review: bool = False
    routine: bool = False  # only time has passed, so the review leaves out what time cannot have changed
    marked_at: datetime | None = None  # it is about the work marked until then, which may be done already
