"""The clients for GitHub and the channels, built from the secrets and the configuration."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, cast

from whyred.clock import Clock
from whyred.errors import TryLater
from whyred.ports.storage import SecretName, Secrets

if TYPE_CHECKING:
    from whyred.adapters.github.client import GitHub
    from whyred.adapters.slack.client import Slack
    from whyred.config import Config
    from whyred.ports.account import Account
    from whyred.ports.channel import Channel
    from whyred.ports.services import Services


class WithClients(ABC):
    """Each client lives, with its tokens and connections, until its secret or address changes."""

    clock: Clock
    _github: "tuple[object, GitHub] | None" = None
    _slack: "tuple[object, Slack] | None" = None

    @property
    @abstractmethod
    def secrets(self) -> Secrets: ...

    @property
    @abstractmethod
    def config(self) -> "Config": ...

    @property
    def github(self) -> "GitHub":
        secret, url = self.secrets.get(SecretName.GITHUB), self.config.github.api_url
        if self._github is None or self._github[0] != (secret, url):
            from whyred.adapters.github.auth import auth_of
            from whyred.adapters.github.client import GitHub

            if (auth := auth_of(secret)) is None:
                # Asked without them, GitHub says that a private log does not exist. So work waits.
                raise TryLater("no GitHub credentials are set: give an App's id and private key, or a token")
            self._github = (dict(secret), url), GitHub(url, auth, self.clock)
        return self._github[1]

    @property
    def account(self) -> "Account":
        from whyred.adapters.github.account import GitHubAccount

        return GitHubAccount(lambda: self.github, lambda: self.secrets)

    @property
    def slack(self) -> "Slack | None":
        if not (token := self.secrets.get(SecretName.SLACK).get("bot_token")):
            return None
        url = self.config.slack.api_url
        if self._slack is None or self._slack[0] != (token, url):
            from whyred.adapters.slack.client import Slack

            self._slack = (token, url), Slack(token, url)
        return self._slack[1]

    def channel(self, destination: str) -> "Channel":
        from whyred.adapters.channels import open_feed
        from whyred.adapters.slack.channel import SlackChannel
        from whyred.adapters.slack.client import ChannelLookup
        from whyred.config.alerts import is_feed
        from whyred.store import registry
        from whyred.store.partitions import open_partition

        if is_feed(destination):
            return open_feed(destination, self.config.alerts, self.secrets.get(SecretName.CHANNELS))
        table = cast("Services", self).table  # an attribute on one host, and built on demand on another
        lookups = open_partition(table, self.clock, registry.SLACK_LOOKUPS, ChannelLookup)
        webhook_url = self.secrets.get(SecretName.SLACK).get("webhook_url")
        return SlackChannel(destination, self.slack, webhook_url, lookups)
