"""PagerDuty's Events API v2, with its limits and its rules for joining and resolving alerts."""

import json
import secrets
from collections import defaultdict, deque
from collections.abc import Iterator
from datetime import datetime, timedelta

from whyred.clock import Clock, timestamp
from whyred_cli.standins.faults import Faults
from whyred_cli.standins.server import Json, StandIn, StandInRequest, StandInResponse, json_response

PATH = "/v2/enqueue"
EVENTS_PER_MINUTE = 120  # for each key
MAX_BYTES = 512 * 1024
_SEVERITIES = ("critical", "error", "warning", "info")


class PagerDutyStandIn(StandIn):
    """`pages` has an entry for each time that someone was paged: `at`, `destination`, `dedup_key`, `payload`
    and the alert's present `status`. `writes` has every event that was accepted, without its key."""

    def __init__(self, clock: Clock, *, faults: Faults | None = None, port: int = 0) -> None:
        super().__init__(clock, faults, port)
        self.pages: list[Json] = []
        self._destinations: dict[str, str] = {}  # by routing key
        self._open: dict[tuple[str, str], Json] = {}
        self._recent: dict[str, deque[datetime]] = defaultdict(lambda: deque(maxlen=EVENTS_PER_MINUTE))

    def connect(self, destination: str) -> tuple[str, str]:
        """Add a service. Return its address and its key."""
        key = secrets.token_hex(16)
        self._destinations[key] = destination
        return self.url + PATH, key

    def resolve_by_hand(self) -> None:
        while self._open:
            self._open.popitem()[1]["status"] = "resolved"

    def _is_write(self, request: StandInRequest) -> bool:
        return request.method == "POST"

    def _rate_limited(self, seconds: int) -> StandInResponse:
        return json_response({"status": "throttle event", "message": "Requests are being throttled"}, 429)

    def _answer(self, request: StandInRequest) -> StandInResponse:
        if (request.method, request.path) != ("POST", PATH):
            return StandInResponse(404)
        try:
            event = json.loads(request.body)
            errors = (
                ["the event is too large"] if len(request.body) > MAX_BYTES else list(self._errors(event))
            )
        except (ValueError, AttributeError, TypeError):
            errors = ["the body is not an event in JSON"]
        if errors:
            return json_response({"status": "invalid event", "errors": errors}, 400)
        destination = self._destinations[event.pop("routing_key")]
        recent = self._recent[destination]
        if len(recent) == EVENTS_PER_MINUTE and request.now - recent[0] < timedelta(minutes=1):
            return self._rate_limited(60)
        recent.append(request.now)
        self.requests[event["event_action"]] += 1
        self.writes.append({"at": timestamp(request.now), "destination": destination, "body": event})
        dedup_key = event.get("dedup_key") or secrets.token_hex(16)
        self._apply(destination, dedup_key, event, request.now)
        return json_response({"status": "success", "dedup_key": dedup_key}, 202)

    def _apply(self, destination: str, dedup_key: str, event: Json, now: datetime) -> None:
        alert, action = self._open.get((destination, dedup_key)), event["event_action"]
        if action == "trigger" and alert is None:
            page = {"at": timestamp(now), "destination": destination, "dedup_key": dedup_key}
            self._open[destination, dedup_key] = page = page | {
                "payload": event["payload"],
                "status": "triggered",
            }
            self.pages.append(page)
        elif action == "acknowledge" and alert:
            alert["status"] = "acknowledged"
        elif action == "resolve" and alert:
            self._open.pop((destination, dedup_key))["status"] = "resolved"

    def _errors(self, event: Json) -> Iterator[str]:
        action, dedup_key, payload = (
            event.get("event_action"),
            event.get("dedup_key", ""),
            event.get("payload", {}),
        )
        if event.get("routing_key") not in self._destinations:
            yield "routing_key is not valid"
        if action not in ("trigger", "acknowledge", "resolve"):
            yield "event_action is not valid"
        if len(dedup_key) > 255 or (action != "trigger" and not dedup_key):
            yield "dedup_key is missing or too long"
        if action == "trigger":
            if not 0 < len(payload.get("summary", "")) <= 1024:
                yield "payload.summary is missing or too long"
            if not payload.get("source") or payload.get("severity") not in _SEVERITIES:
                yield "payload.source or payload.severity is missing or not valid"
            if not all(link.get("href") for link in event.get("links", [])):
                yield "a link has no href"
