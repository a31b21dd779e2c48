"""The ways a stand-in misbehaves: at random, on cue, or until a given time."""

import math
from collections import deque
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from random import Random


class Kind(Enum):
    SERVER_ERROR = auto()  # 5xx, with no effect
    RATE_LIMIT = auto()  # 429, with no effect
    ERROR_AFTER_WRITE = auto()  # a write takes effect, and is answered with 5xx
    DROP = auto()  # a write takes effect and gets no answer; a read gets half of one


@dataclass(frozen=True)
class Fault:
    kind: Kind
    retry_after: int = 1


class Faults:
    """`rate` is the share of requests that fail. The same seed and requests give the same faults."""

    def __init__(self, seed: int = 0, rate: float = 0.0) -> None:
        self.rate = rate
        self.injected = 0
        self._random = Random(seed)
        self._cued: deque[tuple[Kind, bool]] = deque()
        self._down_until: datetime | None = None
        self._limited_until: datetime | None = None

    def outage(self, until: datetime) -> None:
        self._down_until = until

    def rate_limit(self, until: datetime) -> None:
        self._limited_until = until

    def fail_next(self, kind: Kind, *, write: bool = False) -> None:
        """Fail the next request, or with `write` the next one that changes something."""
        self._cued.append((kind, write))

    def draw(self, now: datetime, *, is_write: bool) -> Fault | None:
        fault = self._choose(now, is_write)
        self.injected += fault is not None
        return fault

    def _choose(self, now: datetime, is_write: bool) -> Fault | None:
        if self._down_until and now < self._down_until:
            return Fault(Kind.SERVER_ERROR)
        if self._limited_until and now < self._limited_until:
            return Fault(Kind.RATE_LIMIT, math.ceil((self._limited_until - now).total_seconds()))
        if self._cued and (is_write or not self._cued[0][1]):
            return Fault(self._cued.popleft()[0])
        if self._random.random() < self.rate:
            return Fault(self._random.choice(list(Kind)), self._random.randint(1, 30))
        return None
