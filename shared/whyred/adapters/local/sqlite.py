"""The embedded store's database, and the table in it."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from whyred.errors import BadInput, TryLater, WhyredError
from whyred.ports.limits import check_item, check_keys, final_writes
from whyred.ports.storage import Item

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"whyr")
_SCHEMA = (
    """CREATE TABLE items (
        pk TEXT NOT NULL, sk TEXT NOT NULL, body TEXT NOT NULL, revision INTEGER NOT NULL, expires_at INTEGER,
        PRIMARY KEY (pk, sk)
    ) WITHOUT ROWID""",
    """CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, queue TEXT NOT NULL, fifo_group TEXT,
        visible_at REAL NOT NULL, sent_at REAL NOT NULL, receives INTEGER NOT NULL DEFAULT 0,
        body TEXT NOT NULL
    )""",
    "CREATE INDEX messages_due ON messages (queue, visible_at)",
    """CREATE TABLE dead_letters (
        id INTEGER PRIMARY KEY AUTOINCREMENT, queue TEXT NOT NULL, fifo_group TEXT,
        at REAL NOT NULL, error TEXT NOT NULL, body TEXT NOT NULL
    )""",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
_GET = "SELECT sk, body, revision, expires_at FROM items WHERE pk = ? AND sk = ?"
_PUT = "INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?, ?)"
_DELETE = "DELETE FROM items WHERE pk = ? AND sk = ?"
_CACHE_KB = 64 * 1024
_PASSING = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR")


class Database:
    """One connection, shared by threads. Other processes may have the file open too.

    A finished write always outlives the process; with `durable` it also outlives a power cut.
    Without a path it is in memory. (In SQLite's unnamed temporary file, every commit walks all the cache.)
    """

    def __init__(self, path: Path | None = None, *, durable: bool = True) -> None:
        self._name = str(path or "the temporary store")
        self._lock = threading.RLock()
        try:
            self._connection = sqlite3.connect(
                path or ":memory:", timeout=8, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise BadInput(f"cannot open {self._name}: {error}") from None
        try:
            self._prepare(durable)
        except BaseException:
            self.close()
            raise

    def read(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self._lock:
            try:
                return self._connection.execute(sql, values).fetchall()
            except sqlite3.Error as error:
                raise self._translated(error) from error

    def write(self, sql: str, values: Sequence[object] = ()) -> int:
        """Run a statement, and return the number of rows that it changed."""
        with self._lock:
            try:
                return self._connection.execute(sql, values).rowcount
            except sqlite3.Error as error:
                raise self._translated(error) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            self.write("BEGIN IMMEDIATE")
            try:
                yield
                self.write("COMMIT")
            except BaseException:
                self._connection.rollback()
                raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _prepare(self, durable: bool) -> None:
        if self._is_empty():
            with self.transaction():
                for statement in _SCHEMA if self._is_empty() else ():  # another process may have been first
                    self.write(statement)
        if self.read("PRAGMA application_id")[0][0] != _APPLICATION_ID:
            raise BadInput(f"{self._name} is not a whyred store")
        if (found := self.read("PRAGMA user_version")[0][0]) != FORMAT:
            raise BadInput(f"{self._name} has format {found}, and this whyred reads format {FORMAT}: upgrade")
        self.read("PRAGMA journal_mode = WAL")
        self.write(f"PRAGMA cache_size = -{_CACHE_KB}")
        self.write(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")

    def _is_empty(self) -> bool:
        return not self.read("SELECT 1 FROM sqlite_master LIMIT 1")

    def _translated(self, error: sqlite3.Error) -> WhyredError:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(_PASSING):
            return TryLater(f"{self._name}: {error}")
        if code.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            return BadInput(f"{self._name} is damaged or not a whyred store: {error}")
        return WhyredError(f"{self._name}: {error}")


class SqliteTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, pk: str, sk: str) -> Item | None:
        check_keys(pk, sk)
        rows = self._database.read(_GET, (pk, sk))
        return Item(*rows[0]) if rows else None

    def put(self, pk: str, item: Item) -> None:
        check_item(pk, item)
        self._database.write(_PUT, (pk, *item))

    def get_many(self, pk: str, sks: Iterable[str]) -> list[Item]:
        wanted = list(dict.fromkeys(sks))
        check_keys(pk, *wanted)
        return [Item(*row) for sk in wanted for row in self._database.read(_GET, (pk, sk))]

    def write_many(self, pk: str, puts: Sequence[Item] = (), deletes: Sequence[str] = ()) -> None:
        if writes := final_writes(pk, puts, deletes):
            with self._database.transaction():
                for sk, item in writes.items():
                    self._database.write(*((_PUT, (pk, *item)) if item else (_DELETE, (pk, sk))))

    def put_if(self, pk: str, item: Item, *, revision: int | None) -> bool:
        check_item(pk, item)
        if revision is None:
            return bool(
                self._database.write("INSERT OR IGNORE INTO items VALUES (?, ?, ?, ?, ?)", (pk, *item))
            )
        sql = (
            "UPDATE items SET body = ?, revision = ?, expires_at = ? WHERE pk = ? AND sk = ? AND revision = ?"
        )
        return bool(self._database.write(sql, (*item[1:], pk, item.sk, revision)))

    def delete(self, pk: str, sk: str) -> None:
        check_keys(pk, sk)
        self._database.write(_DELETE, (pk, sk))

    def query(
        self,
        pk: str,
        *,
        first: str | None = None,
        last: str | None = None,
        descending: bool = False,
        limit: int | None = None,
    ) -> list[Item]:
        check_keys(pk, first, last)
        sql = "SELECT sk, body, revision, expires_at FROM items WHERE pk = ? AND sk >= ?"
        sql += "" if last is None else " AND sk <= ?"
        sql += " ORDER BY sk DESC LIMIT ?" if descending else " ORDER BY sk LIMIT ?"
        bounds = (first or "",) if last is None else (first or "", last)
        rows = self._database.read(sql, (pk, *bounds, -1 if limit is None else max(limit, 0)))
        return list(map(Item._make, rows))

    def remove_expired(self, now: float) -> int:
        """Delete expired items, as DynamoDB's TTL does, in steps short enough to let other writers in."""
        removed, after = 0, ("", "")
        page = "SELECT pk, sk, expires_at FROM items WHERE (pk, sk) > (?, ?) ORDER BY pk, sk LIMIT 2000"
        while rows := self._database.read(page, after):
            after = rows[-1][:2]
            with self._database.transaction():
                removed += sum(
                    self._database.write(
                        "DELETE FROM items WHERE pk = ? AND sk = ? AND expires_at <= ?", (pk, sk, now)
                    )
                    for pk, sk, expires_at in rows
                    if expires_at is not None and expires_at <= now
                )
        return removed
