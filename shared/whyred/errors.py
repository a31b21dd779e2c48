"""Errors that decide what happens to a message or a command."""


class WhyredError(Exception):
    """Could not be done. The text names the cause and is fit to show to a person."""


class BadInput(WhyredError):
    """The input is malformed or past a stated limit; trying again cannot help."""


class TryLater(WhyredError):
    """A service is down, throttling or not ready. The work is delayed, never dead-lettered for it."""

    def __init__(self, reason: str, *, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds  # None: the caller backs off as it sees fit
