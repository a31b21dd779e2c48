"""Checks that a request comes from Slack."""

from collections.abc import Mapping

from slack_sdk.signature import Clock as SigningClock
from slack_sdk.signature import SignatureVerifier

from whyred.clock import Clock

_LONGEST_TIMESTAMP = 12


class _InjectedClock(SigningClock):
    def __init__(self, clock: Clock) -> None:
        self._clock = clock

    def now(self) -> float:
        return self._clock().timestamp()


def is_signed(headers: Mapping[str, str], body: bytes, secret: str, clock: Clock) -> bool:
    """Whether it was signed with this secret in the last 5 minutes. Header names are in lower case."""
    # The verifier does arithmetic on the timestamp, which an enormous one would overflow.
    if len(headers.get("x-slack-request-timestamp", "")) > _LONGEST_TIMESTAMP:
        return False
    return SignatureVerifier(secret, _InjectedClock(clock)).is_valid_request(body, headers)
