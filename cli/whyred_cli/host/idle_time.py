"""Which of `reconcile`'s ticks a replay may leave out, because it knows that nothing happens on GitHub.

A tick in such a stretch finds nothing, and can only end what has grown old. So ticks become rarer the longer
the stretch has lasted, and return to every five minutes shortly before it ends.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from itertools import accumulate

from whyred.adapters.github.payloads import field
from whyred.config import Config
from whyred_cli.recording import Delivery
from whyred_cli.recording.deliveries import parse_time

IDLE_AFTER = timedelta(hours=1)
LONGEST_GAP = timedelta(hours=6)
_WAKE_BEFORE = timedelta(minutes=10)
_QUEUED_JOB_MATTERS_FOR = timedelta(hours=3)  # the recording may never say that it started


def has_timers(config: Config) -> bool:
    """Return whether the configuration asks for anything at a set time, for which every tick is needed."""
    return bool(config.slack.digest or config.slack.remind_after_minutes or config.alerts.escalations)


class IdleTime:
    def __init__(self, deliveries: Iterable[Delivery], start: datetime) -> None:
        spans = sorted(map(_busy_span, deliveries))
        self._starts = [begins for begins, _ in spans]
        self._ends = list(accumulate((ends for _, ends in spans), max))
        self._busy_at = self._last_tick = self._pause_at = start

    def note_busy(self, until: datetime) -> None:
        self._busy_at = max(self._busy_at, until)

    def note_pause(self, moment: datetime) -> None:
        """The replay will stop at this moment, and its state may be looked at."""
        self._pause_at = moment

    def note_tick(self, now: datetime, answer: Mapping[str, int] | None) -> None:
        self._last_tick = now
        if answer is None or any(count for name, count in answer.items() if name != "Heartbeat"):
            self.note_busy(now)  # it failed, found something, or has work left

    def needs_tick(self, now: datetime) -> bool:
        begun = bisect_right(self._starts, now + _WAKE_BEFORE)
        if begun in (0, len(self._starts)) or now + _WAKE_BEFORE >= self._pause_at:
            return True
        idle_at_last_tick = self._last_tick - max(self._busy_at, self._ends[begun - 1])
        return idle_at_last_tick < IDLE_AFTER or now - self._last_tick >= min(idle_at_last_tick, LONGEST_GAP)


def _busy_span(delivery: Delivery) -> tuple[datetime, datetime]:
    """Return from when the API shows what a delivery tells of, and until when that may matter."""
    subject = delivery.payload.get(delivery.event)
    began = parse_time(field(subject, "run_started_at") or field(subject, "created_at")) or delivery.at
    is_waiting = delivery.event == "workflow_job" and field(subject, "status") == "queued"
    return min(began, delivery.at), delivery.at + (_QUEUED_JOB_MATTERS_FOR if is_waiting else timedelta())
