"""The work that a scope's new facts have left to do.

A mark is stored before the fact that it stands for takes effect, and deleted after the work is done. So work
survives a crash, and an invocation may stop at any mark and leave the rest to another.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal, TypeVar

from whyred.clock import Clock
from whyred.messages.outbox import Outbox
from whyred.messages.work import SettleDue
from whyred.model.base import Model
from whyred.model.family import Point
from whyred.model.run import Scope
from whyred.store import registry
from whyred.store.partitions import Store

# Changes that arrive within one such period are settled together, so a burst costs one derivation.
SETTLE_SECONDS = 30
_TIME_FOR_A_STEP = timedelta(seconds=3)

MarkKind = Literal[
    "history",  # commits wait for their order
    "held",  # a commit has got its place, so its results can be added
    "run",
    "family",
    "late",  # `seq#family` of a result that may be older than the window. It waits for the family's mark
    "workflow",  # its failing families may have been renamed or removed
    "commit",  # it may have become a wide break, or ceased to be one
    "cause",
    "review",  # a cause to look at again when nothing more urgent is left
    "incidents",
    "streaks",  # they changed, so the issue that lists them is out of date
]
Each = TypeVar("Each")


class Mark(Model):
    kind: MarkKind
    name: str
    at: datetime | None = None
    oldest_seq: int | None = None  # of a cause's spans that changed
    verdicts_since: Point | None = None  # pull requests that built on this may need another verdict
    not_before: datetime | None = None  # a message is on its way that will arrive then

    @property
    def key(self) -> str:
        return f"{self.kind}#{self.name}"

    def joined(self, other: "Mark | None") -> "Mark":
        if other is None:
            return self
        seqs = [seq for seq in (self.oldest_seq, other.oldest_seq) if seq is not None]
        points = [point for point in (self.verdicts_since, other.verdicts_since) if point]
        since = min(points, key=lambda point: point.moment, default=None)
        fields = {"at": other.at, "oldest_seq": min(seqs, default=None), "verdicts_since": since}
        return self.model_copy(update=fields)


class Marks:
    def __init__(self, scope: Scope, store: Store, outbox: Outbox) -> None:
        self._scope, self._store, self._outbox = scope, store, outbox
        self._stored = store.open(registry.MARKS, Mark, scope)
        self._marks: dict[str, Mark] = {}
        self._in_table: dict[str, Mark] = {}

    def __bool__(self) -> bool:
        return bool(self._marks)

    def has_any_from(self, moment: datetime) -> bool:
        """Whether any mark is that old."""
        return any(mark.at is None or mark.at <= moment for mark in self._marks.values())

    def load(self, limit: int | None = None) -> None:
        self._in_table = self._stored.items(limit=limit)
        self._marks = dict(self._in_table)

    def add(self, kind: MarkKind, *names: object) -> None:
        """Store marks at once."""
        marks = [Mark(kind=kind, name=str(name), at=self._store.now()) for name in names]
        self.remember(marks)
        self._write([mark.key for mark in marks])

    def remember(self, marks: Iterable[Mark]) -> None:
        """Add marks that a retry would find again. One that is done within this invocation costs no write."""
        for mark in marks:
            self._marks[mark.key] = mark.joined(self._marks.get(mark.key))

    def save(self, *kinds: MarkKind) -> None:
        self._write(key for key, mark in self._marks.items() if mark.kind in kinds)

    def of(self, kind: MarkKind) -> list[Mark]:
        return [mark for _, mark in sorted(self._marks.items()) if mark.kind == kind]

    def erase(self, marks: Sequence[Mark]) -> None:
        """Count the marks as done. They stay in the table until `hand_on`."""
        for mark in marks:
            del self._marks[mark.key]

    def take(self, kind: MarkKind, size: int) -> Iterator[list[Mark]]:
        """Yield marks in batches while time lasts. A batch is erased when the caller comes back for more."""
        for batch in while_time_lasts(self.of(kind), size, self._store.now):
            yield batch
            self.erase(batch)

    def schedule_settling(self, *, at_once: bool = False) -> None:
        """Have the marks worked on, if there are any."""
        if not self._marks:
            return
        message = SettleDue(**self._outbox.envelope, scope=self._scope)
        if at_once:
            self._outbox.to_track(message, self._scope)
        else:
            now = self._store.now()
            delay = SETTLE_SECONDS - int(now.timestamp()) % SETTLE_SECONDS
            self._outbox.to_download(message.model_copy(update={"marked_at": now}), delay=delay)

    def hand_on(self) -> None:
        """Leave the remaining work to another invocation, behind the messages that came meanwhile."""
        self._write(self._marks)
        self._stored.write_many(deletes=self._in_table.keys() - self._marks.keys())
        if any(mark.not_before is None and mark.kind != "late" for mark in self._marks.values()):
            self.schedule_settling(at_once=True)

    def is_due(self, mark: Mark) -> bool:
        return mark.not_before is None or mark.not_before <= self._store.now()

    def postpone(self, mark: Mark) -> None:
        """Come back to the mark later. Settlings in between leave it alone, so retries do not multiply."""
        self._outbox.to_download(SettleDue(**self._outbox.envelope, scope=self._scope), delay=SETTLE_SECONDS)
        # A little early: a message that found its own mark not yet due would be the last.
        due_at = self._store.now() + timedelta(seconds=SETTLE_SECONDS * 0.9)
        self._marks[mark.key] = mark.model_copy(update={"not_before": due_at})

    def _write(self, keys: Iterable[str]) -> None:
        changed = {key: self._marks[key] for key in keys if self._marks[key] != self._in_table.get(key)}
        self._stored.write_many(changed)
        self._in_table |= changed


def while_time_lasts(work: Sequence[Each], size: int, clock: Clock) -> Iterator[list[Each]]:
    """Yield batches for a few seconds, and always the first, so that every step makes progress."""
    until = clock() + _TIME_FOR_A_STEP
    for start in range(0, len(work), size):
        if start and clock() >= until:
            return
        yield list(work[start : start + size])
