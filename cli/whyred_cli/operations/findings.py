"""What `whyred doctor` reports."""

from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from whyred.errors import TryLater, WhyredError


class CheckState(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "fault"


class Finding(NamedTuple):
    check: str
    health: CheckState
    detail: str
    mend: str | None = None


def ok(check: str, detail: str) -> Finding:
    return Finding(check, CheckState.OK, detail)


def warning(check: str, detail: str, mend: str) -> Finding:
    return Finding(check, CheckState.WARNING, detail, mend)


def fault(check: str, detail: str, mend: str) -> Finding:
    return Finding(check, CheckState.FAULT, detail, mend)


def attempt(check: str, look: Callable[[], Iterable[Finding]], mend: str) -> Iterator[Finding]:
    """Run a check. If it cannot be made, report that as a fault, so that the other checks still run."""
    try:
        yield from look()
    except TryLater as outage:
        yield fault(check, str(outage), "Check the address and the network, and try again in a few minutes.")
    except WhyredError as error:
        yield fault(check, str(error), mend)
