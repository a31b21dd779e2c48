"""What all of GitHub's routes share: credentials, permissions, rate limits, paging and redirects."""

import re
from collections import defaultdict
from http import HTTPStatus
from urllib.parse import urlencode

from whyred.clock import Clock, timestamp
from whyred_cli.recording import Recording
from whyred_cli.recording.manifest import StandingError
from whyred_cli.standins.faults import Faults
from whyred_cli.standins.github.access import APP_ID, SECONDARY_LIMIT, Credentials, Quota
from whyred_cli.standins.github.answers import (
    ApiRefusal,
    Download,
    PagedAnswer,
    json_body,
    not_found,
    page_number,
    page_size,
)
from whyred_cli.standins.github.app import APP_ROUTES, AppRoutes
from whyred_cli.standins.github.reverts import GraphqlError, revert_input
from whyred_cli.standins.github.routes import (
    REPOSITORY_ROUTES,
    RecordedRepository,
    find_route,
    read_repositories,
)
from whyred_cli.standins.github.storage import STORAGE_PREFIX, DownloadStorage
from whyred_cli.standins.github.webhook_log import WebhookLog
from whyred_cli.standins.server import Json, StandIn, StandInRequest, StandInResponse, json_response

ENTERPRISE_PREFIX = "/api/v3"
GRAPHQL_PATHS = ("/graphql", "/api/graphql")
IN_REPOSITORY = re.compile(r"/repos/(?P<name>[^/]+/[^/]+)(?P<rest>/(?!installation$).*)?")
BY_REPOSITORY_ID = re.compile(r"/repositories/(?P<id>[0-9]{1,19})(?P<rest>/.*)?")
PERMISSIONS = dict.fromkeys(("actions", "contents", "issues", "pull_requests"), "write") | dict.fromkeys(
    ("checks", "metadata"), "read"
)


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
        self.permissions = dict(PERMISSIONS)  # of the App and of the token
        self.events = ["issues", "push", "workflow_job", "workflow_run"]
        self.webhook_url, self.webhook_secret = "", ""
        self.webhooks = WebhookLog(recording.deliveries)
        self.errors = list(recording.errors)
        self.renamed: dict[str, str] = {}  # a former full name that the recording lacks -> the recorded one
        self.conflicting_pulls: set[int] = set()  # the numbers of those that cannot be reverted
        self._quotas: defaultdict[int | None, Quota] = defaultdict(
            lambda: Quota(calls_per_hour, writes_per_minute, writes_per_hour)
        )
        self._storage = DownloadStorage()
        self._repositories = read_repositories(recording, self.webhooks)
        self._by_name: defaultdict[str, list[RecordedRepository]] = defaultdict(list)
        for repository in self._repositories:
            for name in repository.names:
                self._by_name[name.lower()].append(repository)
        self._app = AppRoutes(self, self._credentials, self._repositories)

    @property
    def private_key(self) -> str:
        return self._credentials.private_key

    def revoke_installation_tokens(self) -> None:
        self._credentials.revoke_minted()

    def keep_failing(self, match: str, status: int) -> None:
        """Act as if `errors` in recording.json held this entry. Clear `errors` to end it."""
        self.errors.append(StandingError(re.compile(match), status))

    def issues(self, repository: str | None = None) -> list[Json]:
        """Return the issues as they stand, oldest first; by default, those of the first repository."""
        with self._lock:
            return [issue for _, issue in sorted(self._named(repository).issues.as_of(self.clock()).items())]

    def comments(self, number: int, repository: str | None = None) -> list[Json]:
        with self._lock:
            return self._named(repository).issues.comments_on(number, self.clock())

    def branches_left(self) -> list[str]:
        """Return the branches that were made through the API and not deleted."""
        return sorted(name for each in self._repositories for name in each.history.made_branches)

    def repository_named(self, name: str) -> RecordedRepository | None:
        """A name that a second repository takes leads to that one from then on."""
        name, now = self.renamed.get(name, name), self.clock()
        holders = sorted(self._by_name.get(name.lower(), ()), key=lambda each: each.called_since(name))
        so_far = [each for each in holders if each.called_since(name) <= now] or holders[:1]
        return so_far[-1] if so_far else None

    def _named(self, name: str | None) -> RecordedRepository:
        return self._by_name[name.lower()][-1] if name else self._repositories[0]

    def _is_write(self, request: StandInRequest) -> bool:
        return request.method != "GET" and not request.path.removeprefix(ENTERPRISE_PREFIX).startswith("/app")

    def _rate_limited(self, seconds: int) -> StandInResponse:
        return json_response({"message": SECONDARY_LIMIT}, 429, {"Retry-After": str(seconds)})

    def _answer(self, request: StandInRequest) -> StandInResponse:
        path, headers = request.path.removeprefix(ENTERPRISE_PREFIX), dict[str, str]()
        try:
            self._check_standing_errors(request, path)
            if path.startswith(STORAGE_PREFIX):
                self.requests["GET storage"] += 1
                return self._storage.fetch(request, path)
            if not request.headers.get("User-Agent"):
                raise ApiRefusal(
                    403, "Request forbidden by administrative rules: it has no User-Agent header"
                )
            if request.method == "POST" and request.path in GRAPHQL_PATHS:
                response = self._graphql(request)
            elif within := IN_REPOSITORY.fullmatch(path) or BY_REPOSITORY_ID.fullmatch(path):
                installation = self._credentials.installation_of(request)
                headers = self._quotas[installation].spend_call(request.now)
                response = self._in_repository(request, installation, within)
            else:
                route, arguments = find_route(APP_ROUTES, request.method, path)
                self.requests[route.name] += 1
                response = self._render(request, route.target(self._app)(request, **arguments))
        except ApiRefusal as refusal:
            response = json_response(refusal.body, refusal.status, refusal.headers)
        response.headers |= headers
        return response

    def _check_standing_errors(self, request: StandInRequest, path: str) -> None:
        for error in self.errors:
            if error.match.search(f"{request.method} {path}?{request.raw_query}".removesuffix("?")):
                self.requests["standing errors"] += 1
                raise ApiRefusal(error.status, HTTPStatus(error.status).phrase)

    def _in_repository(
        self, request: StandInRequest, installation: int | None, address: re.Match[str]
    ) -> StandInResponse:
        path = address["rest"] or ""
        repository = self._addressed(request, address)
        route, arguments = find_route(REPOSITORY_ROUTES, request.method, path or "/")
        self.requests[route.name] += 1
        if repository is None or installation not in (None, repository.installation):
            raise not_found()
        self._check_permission(route.permissions, installation, write=request.method != "GET")
        if request.method == "GET":
            return self._render(request, route.target(repository)(request, **arguments))
        body = json_body(request)
        if path.startswith("/issues"):
            self._quotas[installation].spend_write(request.now)
        response = self._render(request, route.target(repository)(request, **arguments))
        self._note_write(request, f"/repos/{repository.name_at(request.now)}{path}", body)
        return response

    def _addressed(self, request: StandInRequest, address: re.Match[str]) -> RecordedRepository | None:
        """Find the repository. A former name is redirected to its id, and a later one is not known yet."""
        if "id" in address.groupdict():
            return next((each for each in self._repositories if each.body["id"] == int(address["id"])), None)
        name = address["name"]
        repository = self.repository_named(name)
        if repository is None or repository.name_at(request.now).lower() == name.lower():
            return repository
        if name not in self.renamed and request.now < repository.called_since(name):
            return None
        moved = request.path.replace(f"/repos/{name}", f"/repositories/{repository.body['id']}", 1)
        status = 301 if request.method == "GET" else 307
        raise ApiRefusal(status, "Moved Permanently", {"Location": self._link(request, moved)})

    def _check_permission(self, any_of: tuple[str, ...], installation: int | None, *, write: bool) -> None:
        enough = ("write",) if write else ("read", "write")
        if any_of and all(self.permissions.get(name) not in enough for name in any_of):
            caller = "personal access token" if installation is None else "integration"
            raise ApiRefusal(403, f"Resource not accessible by {caller}")

    def _graphql(self, request: StandInRequest) -> StandInResponse:
        self.requests["POST /graphql"] += 1
        installation, body = self._credentials.installation_of(request), json_body(request)
        try:
            given = revert_input(body)
            for repository in self._repositories:
                pull = repository.reverts.find(request, given["pullRequestId"])
                if pull and installation in (None, repository.installation):
                    break
            else:
                raise GraphqlError("NOT_FOUND", "Could not resolve to a node with that global id")
            if any(self.permissions.get(name) != "write" for name in ("contents", "pull_requests")):
                raise GraphqlError("FORBIDDEN", "Resource not accessible by integration")
            conflicts = pull["number"] in self.conflicting_pulls
            answer = repository.reverts.revert(request, pull, given, conflicts=conflicts)
        except GraphqlError as error:
            return json_response(error.body)
        self._note_write(request, GRAPHQL_PATHS[0], body)
        return json_response(answer)

    def _note_write(self, request: StandInRequest, path: str, body: Json) -> None:
        self.writes.append(
            {"at": timestamp(request.now), "method": request.method, "path": path, "body": body}
        )

    def _render(
        self, request: StandInRequest, answer: StandInResponse | PagedAnswer | Download | Json
    ) -> StandInResponse:
        if isinstance(answer, StandInResponse):
            return answer
        if isinstance(answer, PagedAnswer):
            return self._page(request, answer)
        if isinstance(answer, Download):
            return StandInResponse(
                302, headers={"Location": self.url + self._storage.offer(answer, request.now)}
            )
        return json_response(answer, 201 if request.method == "POST" else 200)

    def _page(self, request: StandInRequest, listing: PagedAnswer) -> StandInResponse:
        size, number = page_size(request, listing.default_size, listing.max_size), page_number(request)
        items = [listing.show(item) for item in listing.items[(number - 1) * size : number * size]]
        headers = {}
        if number * size < len(listing.items):
            headers["Link"] = f'<{self._link(request, request.path, page=str(number + 1))}>; rel="next"'
        around = listing.around or {"total_count": len(listing.items)}
        return json_response({**around, listing.key: items} if listing.key else items, headers=headers)

    def _link(self, request: StandInRequest, path: str, **query: str) -> str:
        return f"{self.url}{path}?{urlencode(request.query | query)}".removesuffix("?")
