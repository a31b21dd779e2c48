"""The services that a handler works with, and which host provides them."""

from typing import TYPE_CHECKING, Protocol

from whyred.clock import Clock
from whyred.ports.storage import Blobs, Queue, Secrets, Table

if TYPE_CHECKING:
    from whyred.adapters.github.client import GitHub
    from whyred.adapters.slack.client import Slack
    from whyred.config import Config


class Services(Protocol):
    """Each is built on first use, so a function pays and needs permission only for what it touches."""

    @property
    def clock(self) -> Clock: ...

    @property
    def table(self) -> Table: ...

    @property
    def blobs(self) -> Blobs: ...

    @property
    def queue(self) -> Queue: ...

    @property
    def secrets(self) -> Secrets: ...

    @property
    def config(self) -> "Config": ...

    @property
    def github(self) -> "GitHub": ...

    @property
    def slack(self) -> "Slack | None":
        """None without a bot token."""


_current: Services | None = None


def use_services(services: Services | None) -> None:
    """Called by a local host. On Lambda nobody calls it, and AWS provides the services."""
    global _current
    _current = services


def current_services() -> Services:
    global _current
    if _current is None:
        from whyred_functions.runtime.aws import services_from_environment

        _current = services_from_environment()
    return _current
