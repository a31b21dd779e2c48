"""A slash command or a button press that `api` has acknowledged, for `notify` to answer."""

from typing import Literal

from whyred.messages.base import QueueBody


class SlackRequested(QueueBody):
    """Unlike the other messages it names no repository: finding that is part of the answer.

    Its correlation id is the same whenever Slack's request or this message is repeated.
    """

    kind: Literal["slack_requested"] = "slack_requested"
    user_id: str
    user_name: str = ""
    response_url: str = ""
    text: str = ""  # of a slash command
    button: str | None = None  # the id of a pressed button
    value: str = ""  # of that button
