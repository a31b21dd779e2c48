"""The routes of the GitHub App itself: its settings, installations, tokens and webhook deliveries."""

import secrets
from collections.abc import Sequence
from typing import Protocol
from urllib.parse import urlencode

from whyred_cli.standins.github.access import APP_ID, Credentials
from whyred_cli.standins.github.answers import ApiRefusal, PagedAnswer, json_body, not_found, page_size, user
from whyred_cli.standins.github.routes import GitHubRoute, RecordedRepository
from whyred_cli.standins.github.webhook_log import WebhookLog
from whyred_cli.standins.server import Json, StandInRequest, StandInResponse, json_response

APP_ROUTES = [
    GitHubRoute("GET /app", "app"),
    GitHubRoute("GET /app/hook/config", "webhook"),
    GitHubRoute("PATCH /app/hook/config", "webhook"),
    GitHubRoute("GET /app/hook/deliveries", "deliveries"),
    GitHubRoute("GET /app/hook/deliveries/{delivery_id}", "delivery"),
    GitHubRoute("POST /app/hook/deliveries/{delivery_id}/attempts", "redeliver"),
    GitHubRoute("GET /app/installations", "installations"),
    GitHubRoute("POST /app/installations/{installation}/access_tokens", "access_token"),
    GitHubRoute("GET /repos/{name*}/installation", "repository_installation"),
    GitHubRoute("GET /installation/repositories", "installed_repositories"),
    GitHubRoute("POST /app-manifests/{code*}/conversions", "convert_manifest"),
]


class AppSettings(Protocol):
    """The part of the stand-in that describes the App, which a test may change at any time."""

    permissions: dict[str, str]
    events: list[str]
    webhook_url: str
    webhook_secret: str
    webhooks: WebhookLog

    @property
    def url(self) -> str: ...

    def repository_named(self, name: str) -> RecordedRepository | None: ...


class AppRoutes:
    def __init__(
        self, settings: AppSettings, credentials: Credentials, repositories: Sequence[RecordedRepository]
    ) -> None:
        self._settings, self._credentials, self._repositories = settings, credentials, repositories
        self._used_codes: set[str] = set()

    def app(self, request: StandInRequest) -> Json:
        self._credentials.check_app(request)
        return self._app_body()

    def webhook(self, request: StandInRequest) -> Json:
        self._credentials.check_app(request)
        settings, changes = self._settings, json_body(request)
        settings.webhook_url = changes.get("url", settings.webhook_url)
        settings.webhook_secret = changes.get("secret", settings.webhook_secret)
        masked = {"secret": "********"} if settings.webhook_secret else {}
        return {"url": settings.webhook_url, "content_type": "json", "insecure_ssl": "0", **masked}

    def deliveries(self, request: StandInRequest) -> StandInResponse:
        self._credentials.check_app(request)
        query, size = request.query, page_size(request)
        found = self._settings.webhooks.page(request.now, size + 1, query.get("cursor"), query.get("status"))
        headers = {}
        if len(found) > size:
            following = urlencode(query | {"cursor": found[size]["id"]})
            headers["Link"] = f'<{self._settings.url}{request.path}?{following}>; rel="next"'
        return json_response(found[:size], headers=headers)

    def delivery(self, request: StandInRequest, delivery_id: int) -> Json:
        self._credentials.check_app(request)
        return self._settings.webhooks.details(request.now, delivery_id)

    def redeliver(self, request: StandInRequest, delivery_id: int) -> StandInResponse:
        self._credentials.check_app(request)
        self._settings.webhooks.redeliver(request.now, delivery_id)
        return json_response({}, 202)

    def installations(self, request: StandInRequest) -> PagedAnswer:
        self._credentials.check_app(request)
        one_each = {repository.installation: repository for repository in self._repositories}
        return PagedAnswer(list(one_each.values()), show=self._installation_body)

    def repository_installation(self, request: StandInRequest, name: str) -> Json:
        self._credentials.check_app(request)
        if (repository := self._settings.repository_named(name)) is None:
            raise not_found()
        return self._installation_body(repository)

    def access_token(self, request: StandInRequest, installation: int) -> Json:
        self._credentials.check_app(request)
        if all(repository.installation != installation for repository in self._repositories):
            raise not_found()
        return {
            **self._credentials.mint(installation, request.now),
            "permissions": self._settings.permissions,
        }

    def installed_repositories(self, request: StandInRequest) -> PagedAnswer:
        if (installation := self._credentials.installation_of(request)) is None:
            raise ApiRefusal(403, "You must authenticate with an installation access token")
        # One that is going to take another's name does not exist until then.
        existing = (
            each
            for each in self._repositories
            if self._settings.repository_named(each.name_at(request.now)) is each
        )
        installed = [each for each in existing if each.installation == installation]
        return PagedAnswer(installed, "repositories", lambda repository: repository.info(request))

    def convert_manifest(self, _: StandInRequest, code: str) -> Json:
        if code in self._used_codes:
            raise not_found()
        self._used_codes.add(code)
        self._settings.webhook_secret = secret = secrets.token_hex(20)
        return {**self._app_body(), "pem": self._credentials.private_key, "webhook_secret": secret}

    def _granted(self) -> Json:
        return {"permissions": self._settings.permissions, "events": self._settings.events}

    def _app_body(self) -> Json:
        names = {"slug": "whyred", "name": "whyred", "html_url": "https://github.com/apps/whyred"}
        return {"id": APP_ID, **names, "owner": user("owner"), **self._granted()}

    def _installation_body(self, repository: RecordedRepository) -> Json:
        app = {
            "app_id": APP_ID,
            "app_slug": "whyred",
            "suspended_at": None,
            "repository_selection": "selected",
        }
        return {"id": repository.installation, "account": repository.body["owner"], **app, **self._granted()}
