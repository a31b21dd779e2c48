"""Asks for verdicts to be revised."""

from typing import Literal

from whyred.messages.base import Message
from whyred.model.family import Point


class PullsDue(Message):
    """What is known of a cause changed, so the pull requests that failed with it are due a review.

    One message covers one page of them, and sends itself on for the next.
    """

    kind: Literal["pulls_due"] = "pulls_due"
    key: str  # of the cause
    since: Point | None = None  # only those that may have built on this point
    before_run: int | None = None  # where the previous page ended
