"""Reads GitHub's rate limits from its answers, and holds calls back until they lift.

https://docs.github.com/rest/using-the-rest-api/rate-limits-for-the-rest-api
"""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from whyred.clock import Clock
from whyred.ports.account import RateLimit
from whyred.ports.refusals import RateLimited

FIRST_BACKOFF_SECONDS = 60
LONGEST_WAIT_SECONDS = 3600  # both kinds of limit count by the hour at most


def read_rate_limit(headers: Mapping[str, str]) -> RateLimit | None:
    """None where limits are off, as on most Enterprise servers."""
    try:
        limit, remaining, reset = (int(headers[f"x-ratelimit-{n}"]) for n in ("limit", "remaining", "reset"))
        return RateLimit(limit, remaining, datetime.fromtimestamp(reset, UTC))
    except (KeyError, ValueError, OverflowError, OSError):
        return None


def retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "").strip()
    return float(value) if value.isdecimal() else None


class Allowance:
    """What one token or installation may still ask."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._blocked_until: datetime | None = None
        self._backoff = FIRST_BACKOFF_SECONDS

    def check(self) -> None:
        # Calling on while limited can get an integration banned.
        if self._blocked_until and (left := (self._blocked_until - self._clock()).total_seconds()) > 0:
            raise RateLimited(f"GitHub's rate limit lifts in {left:.0f} s", seconds=left)

    def note_accepted(self, rate: RateLimit | None) -> None:
        self._backoff = FIRST_BACKOFF_SECONDS
        if rate and rate.remaining == 0:
            self._block((rate.reset - self._clock()).total_seconds())

    def note_refused(self, status: int, headers: Mapping[str, str], message: str) -> None:
        """Raises if the refusal is a rate limit, which GitHub sends as either 403 or 429."""
        if status not in (403, 429):
            return
        rate, seconds = read_rate_limit(headers), retry_after(headers)
        if seconds is None and rate and rate.remaining == 0:
            seconds = (rate.reset - self._clock()).total_seconds()
        if seconds is None:
            if status == 403 and "rate limit" not in message.lower() and "abuse" not in message.lower():
                return
            seconds, self._backoff = self._backoff, min(self._backoff * 2, LONGEST_WAIT_SECONDS)
        seconds = self._block(seconds)
        raise RateLimited(f"GitHub's rate limit was reached; it lifts in {seconds:.0f} s", seconds=seconds)

    def _block(self, seconds: float) -> float:
        seconds = min(max(seconds, 1), LONGEST_WAIT_SECONDS)
        self._blocked_until = self._clock() + timedelta(seconds=seconds)
        return seconds
