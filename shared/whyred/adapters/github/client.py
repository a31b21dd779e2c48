"""The entry point to GitHub's REST API."""

from collections.abc import Iterator
from itertools import chain
from urllib.parse import quote

from whyred.adapters.github.auth import Auth
from whyred.adapters.github.payloads import Json
from whyred.adapters.github.repository import PAGE_SIZE, RepositoryApi
from whyred.adapters.github.transport import ANONYMOUS, Transport
from whyred.addresses import check_repository_name
from whyred.clock import Clock
from whyred.ports.account import RateLimit

__all__ = ["GitHub", "Json"]


class GitHub:
    """Keep one for the life of the process: it holds connections, tokens and rate limits."""

    def __init__(self, api_url: str, auth: Auth, clock: Clock) -> None:
        self._auth, self._transport = auth, Transport(api_url, clock)
        self.api_url = self._transport.api_url

    @property
    def rate_limit(self) -> RateLimit | None:
        """As of the last answer that stated one."""
        return self._transport.rate_limit

    @property
    def calls(self) -> int:
        """API calls made so far. Fetching from log storage is not one."""
        return self._transport.calls

    def repository(self, full_name: str, installation_id: int | None = None) -> RepositoryApi:
        check_repository_name(full_name)
        caller = self._auth.for_repository(self._transport, full_name, installation_id)
        return RepositoryApi(self._transport, caller, full_name)

    def app(self) -> Json:
        return self._as_app("GET", "/app")

    def webhook(self) -> Json:
        """The App's webhook: `url`, `content_type` and a masked `secret`."""
        return self._as_app("GET", "/app/hook/config")

    def set_webhook_secret(self, secret: str) -> None:
        self._as_app("PATCH", "/app/hook/config", {"secret": secret})

    def deliveries(self) -> Iterator[Json]:
        """The App's webhook deliveries, newest first. GitHub's own filter for failures misses timeouts."""
        caller = self._auth.for_app(self._transport)
        return chain.from_iterable(
            self._transport.pages(caller, "/app/hook/deliveries", {"per_page": PAGE_SIZE})
        )

    def delivery(self, delivery_id: int) -> Json:
        return self._as_app("GET", f"/app/hook/deliveries/{delivery_id}")

    def installations(self) -> list[Json]:
        caller = self._auth.for_app(self._transport)
        pages = self._transport.pages(caller, "/app/installations", {"per_page": PAGE_SIZE})
        return [installation for page in pages for installation in page]

    def installed_repositories(self, installation_id: int) -> list[Json]:
        caller = self._auth.for_installation(self._transport, installation_id)
        pages = self._transport.pages(caller, "/installation/repositories", {"per_page": PAGE_SIZE})
        return [repository for page in pages for repository in page["repositories"]]

    def convert_manifest(self, code: str) -> Json:
        """Ends the manifest flow: the new App's `id`, `pem` and `webhook_secret`. Needs no credentials."""
        app: Json = self._transport.call(
            ANONYMOUS, "POST", f"/app-manifests/{quote(code, safe='')}/conversions"
        )
        return app

    def close(self) -> None:
        self._transport.close()

    def _as_app(self, method: str, path: str, body: Json | None = None) -> Json:
        answer: Json = self._transport.call(self._auth.for_app(self._transport), method, path, body)
        return answer
