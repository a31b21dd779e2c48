"""A receiver of the outgoing webhook, which holds each request to what docs/paging.md promises."""

import hmac
import json
import secrets

from whyred.clock import Clock, timestamp
from whyred_cli.standins.faults import Faults
from whyred_cli.standins.server import Json, StandIn, StandInRequest, StandInResponse


class WebhookStandIn(StandIn):
    """`writes` has every request that was accepted, repeats too: `at`, `destination` and `body`."""

    def __init__(self, clock: Clock, *, faults: Faults | None = None, port: int = 0) -> None:
        super().__init__(clock, faults, port)
        self._receivers: dict[str, tuple[str, str]] = {}  # path -> destination and secret
        self._latest: dict[tuple[str, str, str], Json] = {}

    def connect(self, destination: str) -> tuple[str, str]:
        """Add a receiver. Return its address and its secret."""
        path, secret = f"/{len(self._receivers)}", secrets.token_hex(16)
        self._receivers[path] = destination, secret
        return self.url + path, secret

    @property
    def events(self) -> list[Json]:
        """What a receiver that drops repeats would have acted on."""
        first: dict[str, Json] = {}
        for write in self.writes:
            if "id" in write["body"]:
                first.setdefault(write["body"]["id"], write["body"])
        return list(first.values())

    def _is_write(self, request: StandInRequest) -> bool:
        return request.method == "POST"

    def _rate_limited(self, seconds: int) -> StandInResponse:
        return StandInResponse(429, headers={"Retry-After": str(seconds)})

    def _answer(self, request: StandInRequest) -> StandInResponse:
        if request.method != "POST" or request.path not in self._receivers:
            return StandInResponse(404)
        destination, secret = self._receivers[request.path]
        expected = "sha256=" + hmac.new(secret.encode(), request.body, "sha256").hexdigest()
        if not hmac.compare_digest(expected, request.headers.get("X-Whyred-Signature-256", "")):
            return StandInResponse(401)
        body = json.loads(request.body)
        if request.headers.get("Content-Type") != "application/json" or body["version"] != 1:
            return StandInResponse(415)
        if body["event"] != "ping":
            self._check_order(destination, body)
        self.requests[body["event"]] += 1
        self.writes.append({"at": timestamp(request.now), "destination": destination, "body": body})
        return StandInResponse(204)

    def _check_order(self, destination: str, body: Json) -> None:
        """A breach is whyred's fault and no outage, so it is raised to end the replay."""
        subject = destination, body["incident"]["repository"], body["incident"]["id"]
        if last := self._latest.get(subject):
            is_repeat = all(body[field] == last[field] for field in ("id", "sequence", "event"))
            if not is_repeat and (body["sequence"] <= last["sequence"] or body["id"] == last["id"]):
                raise ValueError(f"event {body['sequence']} about {subject} came after {last['sequence']}")
        self._latest[subject] = body
