"""All the ports that a host provides. The stages and on-call's surfaces hand them out to the features."""

from typing import TYPE_CHECKING, Protocol

from whyred.clock import Clock
from whyred.ports.storage import Blobs, Queue, Secrets, Table

if TYPE_CHECKING:
    from whyred.config import Config
    from whyred.ports.account import Account
    from whyred.ports.channel import Channel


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
    def account(self) -> "Account": ...

    def channel(self, destination: str) -> "Channel":
        """Raises `ChannelRefused` if the destination is not set up."""
