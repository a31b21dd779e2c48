"""One repository's turn in one tick."""

from dataclasses import dataclass
from datetime import datetime

from whyred.messages.base import Message
from whyred.pipeline.workspace import Workspace
from whyred.ports.storage import QueueName
from whyred.reconcile.budget import Budget
from whyred.reconcile.cursor import Cursor


@dataclass
class Turn:
    workspace: Workspace
    cursor: Cursor
    budget: Budget
    now: datetime
    missed: int = 0
    backfilled: int = 0
    is_holding: bool = False  # announcements, for the back-fill

    def deliver(self, message: Message, *, history: bool = False) -> None:
        """As `intake` would have. History was not missed: it happened before whyred listened."""
        self.workspace.services.queue.send(QueueName.DOWNLOAD, message.body())
        if history:
            self.backfilled += 1
        else:
            self.missed += 1
