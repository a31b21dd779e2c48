from typing import Literal, TypedDict

from whyred.model.base import Model
from whyred.model.repository import Repository

RECONCILED = "reconcile-"  # begins the correlation id of what no webhook delivered


class Envelope(TypedDict):
    """What a message takes over from the one that led to it."""

    correlation_id: str
    repository: Repository


class QueueBody(Model):
    version: Literal[1] = 1
    correlation_id: str  # the delivery that started the chain

    def body(self) -> str:
        # JSON allows these two characters unescaped, and SQS does not.
        return self.model_dump_json().replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")


class Message(QueueBody):
    repository: Repository
