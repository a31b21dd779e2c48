"""One repository's turn in one tick."""

from dataclasses import dataclass
from datetime import datetime

from whyred.config.schema import Config, RepositorySettings
from whyred.messages.base import Message
from whyred.messages.outbox import Outbox
from whyred.ports.ci import Ci
from whyred.ports.forge import Forge
from whyred.reconcile.budget import Budget
from whyred.reconcile.cursor import Cursor
from whyred.store.partitions import Store


@dataclass
class Turn:
    config: Config
    store: Store
    ci: Ci
    forge: Forge
    outbox: Outbox
    cursor: Cursor
    budget: Budget
    now: datetime
    missed: int = 0
    backfilled: int = 0
    is_holding: bool = False  # announcements, for the back-fill

    @property
    def settings(self) -> RepositorySettings:
        return self.config.settings_of(*self.outbox.repository.names)

    def watches(self, branch: str) -> bool:
        return self.settings.watches(branch, self.outbox.repository.default_branch)

    def deliver(self, message: Message, *, history: bool = False) -> None:
        """As `intake` would have. History was not missed: it happened before whyred listened."""
        self.outbox.to_download(message)
        if history:
            self.backfilled += 1
        else:
            self.missed += 1
