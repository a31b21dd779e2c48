from typing import Literal

from whyred.model.base import Model
from whyred.model.repository import Repository


class Message(Model):
    version: Literal[1] = 1
    correlation_id: str  # the delivery that started the chain
    repository: Repository
