"""What a branch's writer and its investigator tell each other. Each has its own FIFO group in `track`."""

from typing import Literal

from whyred.messages.base import Message
from whyred.model.run import Scope


class InvestigationDue(Message):
    """Bring an incident's suspects, bisection and revert up to date. It may be sent any number of times."""

    kind: Literal["investigation_due"] = "investigation_due"
    branch: str
    incident_id: str

    @property
    def scope(self) -> Scope:
        return Scope(kind="blame", name=self.branch)


class Investigated(Message):
    """There are new findings about an incident, or its announcement has waited long enough for them."""

    kind: Literal["investigated"] = "investigated"
    branch: str
    incident_id: str

    @property
    def scope(self) -> Scope:
        return Scope(kind="branch", name=self.branch)
