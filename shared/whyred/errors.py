"""Errors that decide what happens to a message or a command."""

from collections.abc import Mapping


class WhyredError(Exception):
    """Could not be done. The text names the cause and is fit to show to a person."""


class BadInput(WhyredError):
    """The input is malformed or past a stated limit; trying again cannot help."""


class CannotAct(WhyredError):
    """A person's request is well formed, but the present state or the configuration rules it out."""


class HttpRefusal(Exception):
    """A request to whyred is refused with this status. The text is shown to the caller."""

    def __init__(self, status: int, reason: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(reason)
        self.status, self.headers = status, dict(headers or {})


class TryLater(WhyredError):
    """A service is down, throttling or not ready. The work is delayed, never dead-lettered for it."""

    def __init__(self, reason: str, *, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds  # None: the caller backs off as it sees fit
