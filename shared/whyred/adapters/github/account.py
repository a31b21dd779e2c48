"""The `Account` port on GitHub, for an App or a token."""

from collections.abc import Callable
from datetime import datetime
from functools import cache
from itertools import islice

from whyred.adapters.github.actions import GitHubActions
from whyred.adapters.github.auth import is_app
from whyred.adapters.github.client import GitHub
from whyred.adapters.github.events import may_need_work, message_for
from whyred.adapters.github.forge import GitHubForge
from whyred.adapters.github.messages import repository_of
from whyred.adapters.github.payloads import field
from whyred.adapters.github.repository import RepositoryApi
from whyred.adapters.github.webhooks import Webhook
from whyred.errors import HttpRefusal
from whyred.messages.base import RECONCILED, Message
from whyred.model.repository import Repository
from whyred.ports.account import FailedDelivery, RateLimit
from whyred.ports.storage import SecretName, Secrets


class GitHubAccount:
    """Takes functions, since most messages are handled without a client or a secret."""

    def __init__(self, client: Callable[[], GitHub], secrets: Callable[[], Secrets]) -> None:
        self._client, self._secrets = client, secrets

    def ci(self, repository: Repository) -> GitHubActions:
        return GitHubActions(self._api(repository))

    def forge(self, repository: Repository) -> GitHubForge:
        return GitHubForge(self._api(repository))

    @property
    def is_app(self) -> bool:
        return is_app(self._secrets().get(SecretName.GITHUB))

    @property
    def calls(self) -> int:
        return self._client().calls

    @property
    def rate_limit(self) -> RateLimit | None:
        return self._client().rate_limit

    def repository(self, name: str) -> Repository:
        return repository_of(self._client().repository(name).info(), None)

    def installations(self) -> list[int]:
        return [entry["id"] for entry in self._client().installations() if not entry.get("suspended_at")]

    def installed_repositories(self, installation_id: int) -> list[Repository]:
        listed = self._client().installed_repositories(installation_id)
        return [repository_of(entry, installation_id) for entry in listed if not entry.get("archived")]

    def failed_deliveries(self, since: datetime, limit: int) -> list[FailedDelivery]:
        failed, settled = [], set()
        for entry in islice(self._client().deliveries(), limit):
            if (at := datetime.fromisoformat(entry["delivered_at"])) < since:
                break
            # A redelivery keeps the GUID, and is listed before the try that failed.
            is_owed = entry["status"] != "OK" and entry["guid"] not in settled
            if is_owed and may_need_work(entry["event"], entry.get("action")):
                failed.append(FailedDelivery(entry["id"], at))
            settled.add(entry["guid"])
        return failed

    def delivered_message(self, delivery_id: int) -> Message | None:
        delivery = self._client().delivery(delivery_id)
        payload = field(delivery, "request", "payload") or {}
        try:
            return message_for(Webhook(delivery["event"], f"{RECONCILED}{delivery['guid']}", payload))
        except HttpRefusal:  # `intake` refused it as malformed, and would again
            return None

    def _api(self, repository: Repository) -> Callable[[], RepositoryApi]:
        return cache(lambda: self._client().repository(repository.name, repository.installation_id))
