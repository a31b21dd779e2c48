"""What all of GitHub's routes share: credentials, rate limits, paging and redirects to storage."""

import json
import re
import secrets
import zlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from io import BufferedIOBase
from urllib.parse import urlencode

from whyred.clock import Clock, timestamp
from whyred.errors import BadInput
from whyred_cli.recording import Delivery, Recording
from whyred_cli.recording.folder import repository_name
from whyred_cli.standins.faults import Faults
from whyred_cli.standins.github.access import APP_ID, SECONDARY_LIMIT, Credentials, Quota
from whyred_cli.standins.github.answers import ApiRefusal, Download, PagedAnswer, not_found, user
from whyred_cli.standins.github.routes import REPOSITORY_ROUTES, GitHubRoute, RecordedRepository, find_route
from whyred_cli.standins.server import Json, StandIn, StandInRequest, StandInResponse, json_response

ENTERPRISE_PREFIX = "/api/v3"
STORAGE_PREFIX = "/storage/"
REDIRECT_LIFETIME = timedelta(minutes=1)
CHUNK_BYTES = 1024 * 1024
IN_REPOSITORY = re.compile(r"/repos/([^/]+/[^/]+)(/(?!installation$).*)?")
PERMISSIONS = dict.fromkeys(("actions", "issues", "pull_requests"), "write") | dict.fromkeys(
    ("checks", "contents", "metadata"), "read"
)
APP_ROUTES = [
    GitHubRoute("GET /app", "_app"),
    GitHubRoute("GET /app/hook/config", "_webhook"),
    GitHubRoute("PATCH /app/hook/config", "_webhook"),
    GitHubRoute("GET /app/installations", "_installations"),
    GitHubRoute("POST /app/installations/{installation}/access_tokens", "_access_token"),
    GitHubRoute("GET /repos/{name*}/installation", "_repository_installation"),
    GitHubRoute("GET /installation/repositories", "_installed_repositories"),
    GitHubRoute("POST /app-manifests/{code*}/conversions", "_convert_manifest"),
]


class GitHubStandIn(StandIn):
    """Answers at `url` and, as an Enterprise server would, at `url + "/api/v3"`.

    A limit of None is off. `requests` counts by route, such as `GET /actions/jobs/{job_id}/logs`.
    """

    def __init__(
        self,
        recording: Recording,
        clock: Clock,
        *,
        faults: Faults | None = None,
        calls_per_hour: int | None = 5000,
        writes_per_minute: int | None = 80,
        writes_per_hour: int | None = 500,
        port: int = 0,
    ) -> None:
        super().__init__(clock, faults, port)
        self._credentials = Credentials()
        self.token, self.app_id = self._credentials.token, APP_ID
        self.permissions = dict(PERMISSIONS)  # what the App says it has
        self.events = ["issues", "push", "workflow_job", "workflow_run"]
        self.webhook_url, self.webhook_secret = "", ""
        self.renamed: dict[str, str] = {}  # a former full name -> the recorded one
        self._quotas: defaultdict[int | None, Quota] = defaultdict(
            lambda: Quota(calls_per_hour, writes_per_minute, writes_per_hour)
        )
        self._downloads: dict[str, tuple[Download, datetime]] = {}
        self._used_codes: set[str] = set()
        self._repositories = _read_repositories(recording)

    @property
    def private_key(self) -> str:
        return self._credentials.private_key

    def revoke_installation_tokens(self) -> None:
        self._credentials.revoke_minted()

    def issues(self, repository: str | None = None) -> list[Json]:
        """Issues as they stand, oldest first. By default, of the first repository."""
        with self._lock:
            return [issue for _, issue in sorted(self._named(repository).issues.as_of(self.clock()).items())]

    def comments(self, number: int, repository: str | None = None) -> list[Json]:
        with self._lock:
            return self._named(repository).issues.comments_on(number, self.clock())

    def _named(self, name: str | None) -> RecordedRepository:
        return self._repositories[name.lower()] if name else next(iter(self._repositories.values()))

    def _is_write(self, request: StandInRequest) -> bool:
        return request.method != "GET" and "/repos/" in request.path

    def _rate_limited(self, seconds: int) -> StandInResponse:
        return json_response({"message": SECONDARY_LIMIT}, 429, {"Retry-After": str(seconds)})

    def _answer(self, request: StandInRequest) -> StandInResponse:
        path = request.path.removeprefix(ENTERPRISE_PREFIX)
        if path.startswith(STORAGE_PREFIX):
            return self._from_storage(request, path)
        headers: dict[str, str] = {}
        try:
            if not request.headers.get("User-Agent"):
                raise ApiRefusal(
                    403, "Request forbidden by administrative rules: it has no User-Agent header"
                )
            if within := IN_REPOSITORY.fullmatch(path):
                installation = self._credentials.installation_of(request)
                headers = self._quotas[installation].spend_call(request.now)
                response = self._in_repository(request, installation, within[1], within[2] or "")
            else:
                route, arguments = find_route(APP_ROUTES, request.method, path)
                self.requests[route.name] += 1
                response = self._render(request, route.target(self)(request, **arguments))
        except ApiRefusal as refusal:
            response = json_response(refusal.body, refusal.status, refusal.headers)
        response.headers |= headers
        return response

    def _in_repository(
        self, request: StandInRequest, installation: int | None, name: str, path: str
    ) -> StandInResponse:
        if name in self.renamed:
            moved = self._link(request, request.path.replace(name, self.renamed[name], 1))
            raise ApiRefusal(
                301 if request.method == "GET" else 307, "Moved Permanently", {"Location": moved}
            )
        route, arguments = find_route(REPOSITORY_ROUTES, request.method, path or "/")
        self.requests[route.name] += 1
        repository = self._repositories.get(name.lower())
        if repository is None or installation not in (None, repository.installation):
            raise not_found()
        if request.method == "GET":
            return self._render(request, route.target(repository)(request, **arguments))
        body = _json_body(request)
        if path.startswith("/issues"):
            self._quotas[installation].spend_write(request.now)
        response = self._render(request, route.target(repository)(request, **arguments))
        write = {"method": request.method, "path": f"/repos/{name}{path}", "body": body}
        self.writes.append({"at": timestamp(request.now), **write})
        return response

    def _render(
        self, request: StandInRequest, answer: StandInResponse | PagedAnswer | Download | Json
    ) -> StandInResponse:
        if isinstance(answer, StandInResponse):
            return answer
        if isinstance(answer, PagedAnswer):
            return self._page(request, answer)
        if isinstance(answer, Download):
            path = STORAGE_PREFIX + secrets.token_hex(16)
            self._downloads[path] = answer, request.now + REDIRECT_LIFETIME
            return StandInResponse(302, headers={"Location": self.url + path})
        return json_response(answer, 201 if request.method == "POST" else 200)

    def _page(self, request: StandInRequest, listing: PagedAnswer) -> StandInResponse:
        size = min(_positive(request, "per_page") or 0, listing.max_size) or listing.default_size
        number = _positive(request, "page") or 1
        items = [listing.show(item) for item in listing.items[(number - 1) * size : number * size]]
        headers = {}
        if number * size < len(listing.items):
            headers["Link"] = f'<{self._link(request, request.path, page=str(number + 1))}>; rel="next"'
        around = listing.around or {"total_count": len(listing.items)}
        return json_response({**around, listing.key: items} if listing.key else items, headers=headers)

    def _link(self, request: StandInRequest, path: str, **query: str) -> str:
        return f"{self.url}{path}?{urlencode(request.query | query)}".removesuffix("?")

    def _from_storage(self, request: StandInRequest, path: str) -> StandInResponse:
        self.requests["GET storage"] += 1
        if "Authorization" in request.headers:
            return _storage_error(401, "InvalidAuthenticationInfo")
        download, expires = self._downloads.get(path, (None, request.now))
        if download is None or request.now > expires:
            return _storage_error(403, "AuthenticationFailed")
        if (file := download.opener()) is None:
            return _storage_error(404, "BlobNotFound")
        chunks = _chunks(file, str(getattr(file, "name", path)))
        first = next(chunks, b"")
        if len(first) < CHUNK_BYTES:
            return StandInResponse(200, b"".join([first, *chunks]))
        return StandInResponse(200, (chunk for part in ([first], chunks) for chunk in part))

    def _app(self, request: StandInRequest) -> Json:
        self._credentials.check_app(request)
        return self._app_body()

    def _webhook(self, request: StandInRequest) -> Json:
        self._credentials.check_app(request)
        changes = _json_body(request)
        self.webhook_url = changes.get("url", self.webhook_url)
        self.webhook_secret = changes.get("secret", self.webhook_secret)
        masked = {"secret": "********"} if self.webhook_secret else {}
        return {"url": self.webhook_url, "content_type": "json", "insecure_ssl": "0", **masked}

    def _app_body(self) -> Json:
        names = {"slug": "whyred", "name": "whyred", "html_url": "https://github.com/apps/whyred"}
        return {
            "id": APP_ID,
            **names,
            "owner": user("owner"),
            "permissions": self.permissions,
            "events": self.events,
        }

    def _installation_body(self, repository: RecordedRepository) -> Json:
        granted = {"permissions": self.permissions, "events": self.events, "repository_selection": "selected"}
        app = {"app_id": APP_ID, "app_slug": "whyred", "suspended_at": None}
        return {"id": repository.installation, "account": repository.body["owner"], **app, **granted}

    def _installations(self, request: StandInRequest) -> PagedAnswer:
        self._credentials.check_app(request)
        one_each = {repository.installation: repository for repository in self._repositories.values()}
        return PagedAnswer(list(one_each.values()), show=self._installation_body)

    def _repository_installation(self, request: StandInRequest, name: str) -> Json:
        self._credentials.check_app(request)
        if (repository := self._repositories.get(self.renamed.get(name, name).lower())) is None:
            raise not_found()
        return self._installation_body(repository)

    def _access_token(self, request: StandInRequest, installation: int) -> Json:
        self._credentials.check_app(request)
        if all(repository.installation != installation for repository in self._repositories.values()):
            raise not_found()
        return {**self._credentials.mint(installation, request.now), "permissions": self.permissions}

    def _installed_repositories(self, request: StandInRequest) -> PagedAnswer:
        if (installation := self._credentials.installation_of(request)) is None:
            raise ApiRefusal(403, "You must authenticate with an installation access token")
        installed = [each.body for each in self._repositories.values() if each.installation == installation]
        return PagedAnswer(installed, "repositories")

    def _convert_manifest(self, _: StandInRequest, code: str) -> Json:
        if code in self._used_codes:
            raise not_found()
        self._used_codes.add(code)
        self.webhook_secret = secrets.token_hex(20)
        return {**self._app_body(), "pem": self.private_key, "webhook_secret": self.webhook_secret}


def _read_repositories(recording: Recording) -> dict[str, RecordedRepository]:
    deliveries: defaultdict[str, list[Delivery]] = defaultdict(list)
    for delivery in recording.deliveries:
        deliveries[(repository_name(delivery) or "").lower()].append(delivery)
    try:
        return {
            name.lower(): RecordedRepository(recording, body, deliveries[name.lower()])
            for name, body in recording.repositories.items()
        }
    except (TypeError, AttributeError, KeyError) as error:
        raise BadInput(
            f"{recording.folder} holds a payload that is not shaped like GitHub's: {error!r}"
        ) from error


def _json_body(request: StandInRequest) -> Json:
    try:
        return {**json.loads(request.body or "{}")}
    except (ValueError, TypeError) as error:
        raise ApiRefusal(400, "Problems parsing JSON") from error


def _positive(request: StandInRequest, key: str) -> int | None:
    text = request.query.get(key, "")
    return int(text) if text.isdecimal() else None


def _storage_error(status: int, code: str) -> StandInResponse:
    body = f'<?xml version="1.0" encoding="utf-8"?><Error><Code>{code}</Code></Error>'
    return StandInResponse(status, body.encode(), {"Content-Type": "application/xml"})


def _chunks(file: BufferedIOBase, name: str) -> Iterator[bytes]:
    with file:
        try:
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")
        except (OSError, EOFError, zlib.error) as error:
            raise BadInput(f"Cannot read {name}: {error}") from error
