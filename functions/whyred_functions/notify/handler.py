from typing import Annotated

from pydantic import Field

from whyred.messages.notices import Notice
from whyred.messages.slack_requests import SlackRequested
from whyred.pipeline.notify import notify
from whyred.ports.services import Services
from whyred.ports.storage import QueueName
from whyred_functions.runtime.batch import sqs_handler


def _handle(message: Notice | SlackRequested, services: Services) -> None:
    if isinstance(message, SlackRequested):
        from whyred.adapters.slack.requests import answer_later  # loads every question, which no alert needs

        answer_later(message, services)
    else:
        notify(message, services)


handler = sqs_handler(
    QueueName.NOTIFY, Annotated[Notice | SlackRequested, Field(discriminator="kind")], _handle
)
