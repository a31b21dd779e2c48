"""What this process has lately read from the table, for items that every job asks for and that seldom change.

Lambda keeps a process for many invocations. Other processes write the table meanwhile, so each caller says
how old an answer it can use.
"""

from collections.abc import Hashable, Sequence
from datetime import datetime
from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from whyred.ports.storage import Item, Table

_MOST_CHARACTERS = 4_000_000
_CHARACTERS_OF_AN_ENTRY = 500  # its key and Python's own overhead, roughly


class _Answer(NamedTuple):
    read_at: datetime
    items: Sequence[Item]

    def size(self) -> int:
        return _CHARACTERS_OF_AN_ENTRY + sum(len(item.body) for item in self.items)


class Memory:
    def __init__(self) -> None:
        self._answers = LRUCache[Hashable, _Answer](_MOST_CHARACTERS, getsizeof=_Answer.size)
        self._lock = Lock()  # `whyred serve` runs the handlers on several threads

    def recall(self, question: Hashable, since: datetime) -> Sequence[Item] | None:
        """Return None if the question was not answered since then."""
        with self._lock:
            answer = self._answers.get(question)
        return answer.items if answer and answer.read_at > since else None

    def keep(self, question: Hashable, items: Sequence[Item], read_at: datetime) -> None:
        if (answer := _Answer(read_at, items)).size() <= _MOST_CHARACTERS:
            with self._lock:
                self._answers[question] = answer


_memories: WeakKeyDictionary[Table, Memory] = WeakKeyDictionary()


def memory_of(table: Table) -> Memory:
    return _memories.get(table) or _memories.setdefault(table, Memory())
