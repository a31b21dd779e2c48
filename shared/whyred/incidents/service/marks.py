"""What a scope's new facts have touched. Marks outlive a crash: they are erased only after settling."""

from typing import Literal

from whyred.messages.outbox import Outbox
from whyred.messages.work import SettleDue
from whyred.model.base import Model
from whyred.model.run import Scope
from whyred.store import registry
from whyred.store.partitions import Store

# Results that arrive within one such period are settled together, so a burst costs one derivation.
SETTLE_SECONDS = 30

Kind = Literal["family", "run", "workflow"]


class Mark(Model):
    kind: Kind
    name: str


class Marks:
    def __init__(self, scope: Scope, store: Store, outbox: Outbox) -> None:
        self._scope, self._store, self._outbox = scope, store, outbox
        self._stored = store.open(registry.MARKS, Mark, scope)
        self._marks: dict[str, Mark] = {}

    def add(self, kind: Kind, name: object) -> None:
        key, mark = f"{kind}#{name}", Mark(kind=kind, name=str(name))
        if key not in self._marks:
            self._stored.put(key, mark)
            self._marks[key] = mark

    def load(self) -> bool:
        self._marks = self._stored.items()
        return bool(self._marks)

    def names(self, kind: Kind) -> list[str]:
        return sorted(mark.name for mark in self._marks.values() if mark.kind == kind)

    def erase(self) -> None:
        for key in self._marks:
            self._stored.delete(key)

    def schedule_settling(self) -> None:
        """If anything is marked. The message goes by way of `download`, whose queue can delay it."""
        if self._marks:
            delay = SETTLE_SECONDS - int(self._store.now().timestamp()) % SETTLE_SECONDS
            message = SettleDue(**self._outbox.envelope, scope=self._scope)
            self._outbox.to_download(message, delay=delay)
