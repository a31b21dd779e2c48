"""How GitHub says no. Outages and timeouts are plain `TryLater`."""

from whyred.errors import TryLater, WhyredError


class Refused(WhyredError):
    """GitHub understood the call and declined it; the same call would be declined again."""

    def __init__(self, reason: str, status: int) -> None:
        super().__init__(reason)
        self.status = status


class NotFound(Refused):
    """It does not exist, not yet, or not for these credentials."""

    def __init__(self, reason: str, status: int = 404) -> None:
        super().__init__(reason, status)


class Gone(Refused):
    """A log or artifact has expired, an issue was deleted, or issues are switched off."""

    def __init__(self, reason: str, status: int = 410) -> None:
        super().__init__(reason, status)


class TooSlow(TryLater):
    """A download was still going on at its deadline."""


class RateLimited(TryLater):
    """A primary or secondary rate limit; `seconds` says when it lifts."""

    seconds: float

    def __init__(self, reason: str, *, seconds: float) -> None:
        super().__init__(reason, seconds=seconds)
