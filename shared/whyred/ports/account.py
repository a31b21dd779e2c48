"""What whyred's credentials can reach: its repositories, and what is left of its rate limit."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from whyred.messages.base import Message
    from whyred.model.repository import Repository
    from whyred.ports.ci import Ci
    from whyred.ports.forge import Forge


@dataclass(frozen=True)
class RateLimit:
    limit: int
    remaining: int
    reset: datetime


class FailedDelivery(NamedTuple):
    id: int
    at: datetime


class Account(Protocol):
    def ci(self, repository: "Repository") -> "Ci":
        """Needs no credentials until its first call."""

    def forge(self, repository: "Repository") -> "Forge":
        """Needs no credentials until its first call."""

    @property
    def is_app(self) -> bool:
        """An app has installations, each with its own repositories and rate limit. A token has none."""

    @property
    def calls(self) -> int:
        """How many API calls this process has made."""

    @property
    def rate_limit(self) -> RateLimit | None:
        """As of the last answer that stated one."""

    def repository(self, name: str) -> "Repository": ...

    def installations(self) -> list[int]:
        """Return the ids of the app's installations that are not suspended."""

    def installed_repositories(self, installation_id: int) -> list["Repository"]:
        """Return those that are not archived."""

    def failed_deliveries(self, since: datetime, limit: int) -> list[FailedDelivery]:
        """Among the app's newest `limit` webhooks, return those that whyred needs and never took."""

    def delivered_message(self, delivery_id: int) -> "Message | None":
        """Return the message that `intake` would have queued for a webhook."""
