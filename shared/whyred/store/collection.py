"""Typed, versioned documents under one partition key."""

import base64
import zlib
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from functools import lru_cache
from typing import Generic, TypeVar, cast

from whyred.clock import Clock
from whyred.errors import TryLater, WhyredError
from whyred.model.base import Model
from whyred.ports.storage import Item, Table
from whyred.store.memory import memory_of

FORMAT = 1
_HEADER = f'{{"v":{FORMAT}'
_PACKED = f'{_HEADER},"zlib":"'
_PACK_ABOVE = 90_000  # characters: at four bytes each, still under DynamoDB's 400 KB
_REUSE_UP_TO = 4000  # characters
_PAST_ANY_KEY = "\U0010ffff"
_UPDATE_TRIES = 8

Document = TypeVar("Document", bound=Model)


class Collection(Generic[Document]):
    def __init__(
        self, table: Table, clock: Clock, model: type[Document], pk: str, keep: timedelta | None = None
    ) -> None:
        self._table, self._clock, self._model, self._pk, self._keep = table, clock, model, pk, keep

    def get(self, sk: str) -> Document | None:
        return self._open(self._table.get(self._pk, sk))

    def put(self, sk: str, document: Document) -> None:
        self._table.put(self._pk, self._item(sk, document))

    def get_many(self, sks: Iterable[str]) -> dict[str, Document]:
        """Return those that exist, by sort key. One call reads 100."""
        wanted = list(dict.fromkeys(sks))
        return self._open_all(self._table.get_many(self._pk, wanted) if wanted else ())

    def recall(self, sks: Iterable[str], *, within: timedelta) -> dict[str, Document]:
        """As `get_many`, but an item that this process read within that time is not read again."""
        memory, now = memory_of(self._table), self._clock()
        known = {sk: memory.recall((self._pk, sk), now - within) for sk in sks}
        unknown = [sk for sk, items in known.items() if items is None]
        for item in self._table.get_many(self._pk, unknown) if unknown else ():
            memory.keep((self._pk, item.sk), [item], now)
            known[item.sk] = [item]
        return self._open_all(item for items in known.values() for item in items or ())

    def recall_all(self, *, within: timedelta) -> list[Document]:
        """As `query` of the whole partition, unless this process read it within that time."""
        memory, now = memory_of(self._table), self._clock()
        if (items := memory.recall(self._pk, now - within)) is None:
            memory.keep(self._pk, items := self._table.query(self._pk), now)
        return list(self._open_all(items).values())

    def write_many(self, puts: Mapping[str, Document] | None = None, deletes: Iterable[str] = ()) -> None:
        """One call writes 25, in no order. After an error, some may have been written."""
        items = [self._item(sk, document) for sk, document in (puts or {}).items()]
        gone = [sk for sk in dict.fromkeys(deletes) if sk not in (puts or {})]
        if items or gone:
            self._table.write_many(self._pk, items, gone)

    def create(self, sk: str, document: Document) -> bool:
        """Writes only if nothing is stored under the key."""
        return self._table.put_if(self._pk, self._item(sk, document), revision=None)

    def update(self, sk: str, change: Callable[[Document | None], Document | None]) -> Document | None:
        """For items with several writers. `change` may run again; its None leaves the item alone."""
        for _ in range(_UPDATE_TRIES):
            stored = self._table.get(self._pk, sk)
            before = self._open(stored)
            after = change(before)
            if after is None or after == before:
                return after
            revision = stored.revision if stored else None
            if self._table.put_if(self._pk, self._item(sk, after, (revision or 0) + 1), revision=revision):
                return after
        raise TryLater(f"too many writers at once on {self._pk}")

    def delete(self, sk: str) -> None:
        self._table.delete(self._pk, sk)

    def first_key(self, start: str | None = None) -> str | None:
        """Return the lowest sort key from `start` on, even if its item has expired."""
        return next((item.sk for item in self._table.query(self._pk, first=start, limit=1)), None)

    def items(
        self,
        prefix: str = "",
        *,
        first: str | None = None,
        last: str | None = None,
        descending: bool = False,
        limit: int | None = None,
    ) -> dict[str, Document]:
        """By sort key, in order. `last` includes the keys that begin with it."""
        upper = last or prefix
        found = self._table.query(
            self._pk,
            first=first or prefix or None,
            last=upper + _PAST_ANY_KEY if upper else None,
            descending=descending,
            limit=limit,
        )
        return self._open_all(found)

    def query(
        self,
        prefix: str = "",
        *,
        first: str | None = None,
        last: str | None = None,
        descending: bool = False,
        limit: int | None = None,
    ) -> list[Document]:
        return list(self.items(prefix, first=first, last=last, descending=descending, limit=limit).values())

    def _item(self, sk: str, document: Document, revision: int = 0) -> Item:
        fields = document.model_dump_json(exclude_defaults=True)[1:]
        body = _HEADER + ("" if fields == "}" else ",") + fields
        if len(body) > _PACK_ABOVE:
            body = _PACKED + base64.b64encode(zlib.compress(body.encode())).decode() + '"}'
        expires_at = int((self._clock() + self._keep).timestamp()) if self._keep else None
        return Item(sk, body, revision, expires_at)

    def _open(self, item: Item | None) -> Document | None:
        return None if item is None or _expired(item, self._clock().timestamp()) else self._decode(item)

    def _open_all(self, items: Iterable[Item]) -> dict[str, Document]:
        now = self._clock().timestamp()
        return {item.sk: self._decode(item) for item in items if not _expired(item, now)}

    def _decode(self, item: Item) -> Document:
        if not item.body.startswith((_HEADER + ",", _HEADER + "}")):
            raise WhyredError(f"the item {self._pk} / {item.sk} was written by a newer whyred: upgrade")
        if item.body.startswith(_PACKED):
            packed = base64.b64decode(item.body[len(_PACKED) : -2])
            return self._model.model_validate_json(zlib.decompress(packed))
        if len(item.body) > _REUSE_UP_TO:
            return self._model.model_validate_json(item.body)
        return cast(Document, _parsed(self._model, item.body))


@lru_cache(maxsize=4096)
def _parsed(model: type[Model], body: str) -> Model:
    """Each settling reads much the same window again, and documents never change in place."""
    return model.model_validate_json(body)


def _expired(item: Item, now: float) -> bool:
    return item.expires_at is not None and item.expires_at <= now
