"""Waits out an outage, but gives up on a call that keeps failing while other calls work."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import TypeVar

from whyred.errors import TryLater
from whyred.ports.refusals import RateLimited, Refused, TooSlow

_TRIES = 3

Answer = TypeVar("Answer")


def insist(
    call: Callable[[], Answer], *, probe: Callable[[], object], until: datetime, now: datetime
) -> Answer:
    """Return the call's answer, or raise `TryLater` so that the message comes back.

    Past `until`, a call that keeps failing while `probe` is answered raises `Refused` instead.
    """
    for _ in range(_TRIES):
        try:
            return call()
        except TryLater as error:
            if now < until or isinstance(error, RateLimited):
                raise
            reason = str(error)
            with suppress(Refused):  # a refusal is an answer too
                probe()
            if isinstance(error, TooSlow):  # another try would use up the function's time
                break
    raise Refused(f"given up: {reason}", 502)
