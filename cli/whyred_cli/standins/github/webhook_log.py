"""The App's webhook deliveries: what was sent, how each was answered, and sending one again."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from whyred.adapters.github.payloads import field
from whyred.clock import timestamp
from whyred_cli.recording import Delivery
from whyred_cli.standins.github.answers import ApiRefusal, not_found
from whyred_cli.standins.server import Json

KEPT_FOR = timedelta(days=3)
DELIVERY_DELAY = timedelta(seconds=1)
_ACCEPTED, _NO_ANSWER = 202, 0


@dataclass(slots=True)
class _LogEntry:
    id: int
    delivery: Delivery
    redelivery: bool


class WebhookLog:
    """A lost delivery is listed as timed out. Sent again, it is lost again, unless `lose_again` is off."""

    def __init__(self, recorded: Iterable[Delivery]) -> None:
        self.receiver: Callable[[Delivery], None] = lambda _: None  # is told of what the recording lacks
        self.lose_again = True
        self.last_trial_at: datetime | None = None
        self._recorded = deque(recorded)
        self._upcoming: list[tuple[Delivery, bool]] = []
        self._entries: list[_LogEntry] = []
        self._refusals: dict[tuple[str, datetime], int] = {}

    def send(self, delivery: Delivery, *, redelivery: bool = False) -> None:
        """Send a webhook that the recording does not hold, at its time."""
        self._upcoming.append((delivery, redelivery))
        if not redelivery:
            self.last_trial_at = max(delivery.at, self.last_trial_at or delivery.at)
        if not delivery.lost:
            self.receiver(delivery)

    def note_refused(self, delivery: Delivery, status: int) -> None:
        self._refusals[delivery.guid, delivery.at] = status

    def page(self, now: datetime, size: int, cursor: str | None, status: str | None) -> list[Json]:
        """Return up to `size` deliveries, newest first, from the one whose id is `cursor`."""
        if not (cursor is None or cursor.isdecimal()) or status not in (None, "success", "failure"):
            raise ApiRefusal(422, "Invalid request: cursor or status")
        entries, found = self._as_of(now), list[Json]()
        for index in reversed(range(min(int(cursor or len(entries)), len(entries)))):
            if len(found) == size or now - entries[index].delivery.at > KEPT_FOR:
                break
            code = self._status_code(entries[index].delivery)
            # GitHub filters by the code, so a timeout is neither.
            if status is None or code // 100 in {"success": (2, 3), "failure": (4, 5)}[status]:
                found.append(self._summary(entries[index]))
        return found

    def details(self, now: datetime, delivery_id: int) -> Json:
        entry = self._entry(now, delivery_id)
        headers = {"X-GitHub-Delivery": entry.delivery.guid, "X-GitHub-Event": entry.delivery.event}
        request = {"headers": headers, "payload": entry.delivery.payload}
        return {**self._summary(entry), "request": request, "response": {"headers": {}, "payload": ""}}

    def redeliver(self, now: datetime, delivery_id: int) -> None:
        delivery = self._entry(now, delivery_id).delivery
        again = replace(delivery, at=now + DELIVERY_DELAY, lost=delivery.lost and self.lose_again)
        self.send(again, redelivery=True)

    def _as_of(self, now: datetime) -> list[_LogEntry]:
        sent = [each for each in self._upcoming if each[0].at <= now]
        self._upcoming = [each for each in self._upcoming if each[0].at > now]
        while self._recorded and self._recorded[0].at <= now:
            sent.append((self._recorded.popleft(), False))
        for delivery, redelivery in sorted(sent, key=lambda each: each[0].at):
            self._entries.append(_LogEntry(len(self._entries) + 1, delivery, redelivery))
        return self._entries

    def _entry(self, now: datetime, delivery_id: int) -> _LogEntry:
        entries = self._as_of(now)
        if not 1 <= delivery_id <= len(entries) or now - entries[delivery_id - 1].delivery.at > KEPT_FOR:
            raise not_found()
        return entries[delivery_id - 1]

    def _status_code(self, delivery: Delivery) -> int:
        return _NO_ANSWER if delivery.lost else self._refusals.get((delivery.guid, delivery.at), _ACCEPTED)

    def _summary(self, entry: _LogEntry) -> Json:
        delivery, code = entry.delivery, self._status_code(entry.delivery)
        return {
            "id": entry.id,
            "guid": delivery.guid,
            "delivered_at": timestamp(delivery.at),
            "redelivery": entry.redelivery,
            "duration": 10 if delivery.lost else 0.1,
            "status": {_ACCEPTED: "OK", _NO_ANSWER: "timed out"}.get(code, f"Invalid HTTP Response: {code}"),
            "status_code": code,
            "event": delivery.event,
            "action": delivery.payload.get("action"),
            "installation_id": field(delivery.payload, "installation", "id"),
            "repository_id": field(delivery.payload, "repository", "id"),
        }
