"""A host on which everything that AWS allows to go wrong does, now and then, as a seed decides."""

from collections import Counter
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, cast

from whyred.errors import TryLater
from whyred.ports.limits import FIFO_QUEUES, MAX_DELAY_SECONDS
from whyred.ports.storage import Item, Outgoing, QueueName
from whyred_cli.host.events import Event
from whyred_cli.host.host import Host
from whyred_cli.host.services import LocalServices
from whyred_cli.standins.faults import Faults
from whyred_cli.standins.server import StandIn
from whyred_functions.runtime.services import Services

FAULT_RATE = 0.05  # of requests to GitHub and Slack
_KILLED = 0.1  # of invocations are killed
_THROTTLED = 0.1  # of invocations meet a throttled table
_KILLED_AFTER_POST = 0.15  # of writes to GitHub and Slack, where a repeat would show
_REPEATED = _LATE = 0.1  # of messages on standard queues
_LATEST_SECONDS = 90
_MOST_KILLS = 2  # of one message: the run must end, and a message that always kills is dead-lettered
_WRITES = frozenset({"put", "put_if", "delete", "write", "send", "postpone", "dead_letter"})


class Killed(BaseException):
    """A function died. Not an `Exception`, so that no handler can catch it."""


class ChaosHost(Host):
    def __init__(self, services: LocalServices, seed: int, standins: Sequence[StandIn]) -> None:
        super().__init__(services)
        self.injected = Counter[str]()
        self._random, self._standins = Random(seed), standins
        self._kills = Counter[str]()
        for number, standin in enumerate(standins):
            standin.faults = Faults(seed * len(standins) + number, FAULT_RATE)

    def invoke(self, function: str, event: Event) -> Any:
        if function == "intake" and self._random.random() < _REPEATED:
            self.injected["repeats"] += 1
            super().invoke(function, event)
        return super().invoke(function, event)

    def _call(self, function: str, event: Event, services: Services) -> Any:
        records = event.get("Records", [])
        if function not in FIFO_QUEUES:
            self._random.shuffle(records)
        ids = [record["messageId"] for record in records]
        # GitHub never repeats what intake failed to queue; a recording's lost deliveries stand for that.
        may_die = function != "intake" and all(self._kills[id_] < _MOST_KILLS for id_ in ids)
        faults = _InvocationFaults(self._random, self.injected, self._posts, may_die=may_die)
        try:
            answer = super()._call(function, event, cast(Services, _UnreliableServices(services, faults)))
            faults.finish()
        except Killed:
            self.injected["kills"] += 1
            self._kills.update(ids)
            return None
        except TryLater:  # a scheduled function that meets a fault runs again at its next tick
            return None
        return answer

    def _posts(self) -> int:
        return sum(len(standin.writes) for standin in self._standins)


class _InvocationFaults:
    """The faults of one invocation."""

    def __init__(
        self, random: Random, injected: Counter[str], posts: Callable[[], int], *, may_die: bool
    ) -> None:
        self._random, self._injected, self._posts, self._may_die = random, injected, posts, may_die
        self._posts_seen, self._dead = posts(), False
        # Chosen for the invocation, not for each call: work of a thousand calls must get through too.
        self._writes_left = self._random_count() if may_die and random.random() < _KILLED else None
        self._calls_until_throttled = self._random_count() if random.random() < _THROTTLED else None

    def call(self, port: str, method: str, target: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        self._check()
        if port == "table" and self._calls_until_throttled is not None:
            self._calls_until_throttled -= 1
            if self._calls_until_throttled == 0:
                self._injected["throttles"] += 1
                raise TryLater("the table is throttled")
        if method == "send" and arguments[0] not in FIFO_QUEUES:
            self._send_unreliably(target, *arguments, **named)
            result = None
        else:
            result = target(*arguments, **named)
        if method in _WRITES and self._writes_left is not None:
            self._writes_left -= 1
            self._dead = self._writes_left == 0
        self._check()
        return result

    def finish(self) -> None:
        """Kill a function that was chosen to die but wrote too little, before its batch is acknowledged."""
        self._dead = self._dead or self._writes_left is not None
        self._check()

    def _check(self) -> None:
        if (posts := self._posts()) != self._posts_seen:
            self._posts_seen = posts
            self._dead = self._dead or (self._may_die and self._random.random() < _KILLED_AFTER_POST)
        if self._dead:  # it stays dead: a `finally` gets no more done than it would on Lambda
            raise Killed

    def _send_unreliably(
        self,
        send: Callable[..., None],
        queue: QueueName,
        body: str,
        *,
        group: str | None = None,
        delay: int = 0,
    ) -> None:
        is_late, is_repeated = self._random.random() < _LATE, self._random.random() < _REPEATED
        self._injected.update(delays=is_late, repeats=is_repeated)
        for late in [is_late, True] if is_repeated else [is_late]:
            lateness = self._random.randint(1, _LATEST_SECONDS) if late else 0
            send(queue, body, group=group, delay=min(delay + lateness, max(delay, MAX_DELAY_SECONDS)))

    def _random_count(self) -> int:
        """Return a count from 1 to 64, with every order of magnitude equally likely."""
        return int(2 ** self._random.uniform(0, 6))


class _UnreliableServices:
    """The services, with the invocation's faults applied to every call to a port."""

    def __init__(self, services: Services, faults: _InvocationFaults) -> None:
        self._services = services
        self.table = _UnreliableTable("table", services.table, faults)
        self.blobs = _UnreliablePort("blobs", services.blobs, faults)
        self.queue = _UnreliableQueue("queue", services.queue, faults)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._services, name)


class _UnreliablePort:
    def __init__(self, name: str, port: object, faults: _InvocationFaults) -> None:
        self._name, self._port, self._faults = name, port, faults

    def __getattr__(self, method: str) -> Callable[..., Any]:
        target = getattr(self._port, method)
        return lambda *arguments, **named: self._faults.call(self._name, method, target, *arguments, **named)


class _UnreliableTable(_UnreliablePort):
    def write_many(self, pk: str, puts: Sequence[Item] = (), deletes: Sequence[str] = ()) -> None:
        """A batch is no transaction, so the function can die between any two of its writes."""
        for item in puts:
            self.put(pk, item)
        for sk in deletes:
            self.delete(pk, sk)


class _UnreliableQueue(_UnreliablePort):
    def send_many(self, queue: QueueName, messages: Sequence[Outgoing]) -> None:
        for message in messages:
            self.send(queue, message.body, group=message.group, delay=message.delay)
