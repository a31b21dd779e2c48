"""What a process remembers of the table, while other processes write it."""

from datetime import UTC, datetime, timedelta

import pytest

from whyred.adapters.local.sqlite import Database, SqliteTable
from whyred.model.base import Model
from whyred.store.collection import Collection
from whyred_cli.host.services import SettableClock

MINUTE = timedelta(minutes=1)


class Note(Model):
    text: str


@pytest.fixture
def clock():
    return SettableClock(datetime(2026, 1, 1, tzinfo=UTC))


@pytest.fixture
def notes(clock):
    """Each call gives the notes as one more process sees them."""
    database = Database()
    yield lambda pk="notes", keep=None: Collection(SqliteTable(database), clock, Note, pk, keep)
    database.close()


def test_an_item_is_read_again_only_when_the_answer_is_too_old(notes, clock):
    writer, reader = notes(), notes()
    writer.put("a", Note(text="old"))
    reader.recall(["a"], within=MINUTE)
    writer.put("a", Note(text="new"))
    clock.advance(seconds=59)
    assert reader.recall(["a"], within=MINUTE) == {"a": Note(text="old")}
    assert notes().recall(["a"], within=MINUTE) == {"a": Note(text="new")}
    clock.advance(seconds=1)
    assert reader.recall(["a"], within=MINUTE) == {"a": Note(text="new")}


def test_a_missing_item_is_found_as_soon_as_it_is_written(notes):
    writer, reader = notes(), notes()
    writer.put("a", Note(text="first"))
    assert list(reader.recall(["a", "b"], within=MINUTE)) == ["a"]
    writer.put("b", Note(text="second"))
    assert list(reader.recall(["a", "b"], within=MINUTE)) == ["a", "b"]


def test_a_whole_partition_is_remembered_even_when_it_is_empty(notes, clock):
    writer, reader = notes(), notes()
    assert reader.recall_all(within=MINUTE) == []
    writer.put("a", Note(text="late"))
    assert reader.recall_all(within=MINUTE) == []
    clock.advance(minutes=1)
    assert reader.recall_all(within=MINUTE) == [Note(text="late")]


def test_a_remembered_item_still_expires(notes, clock):
    kept = notes(keep=MINUTE)
    kept.put("a", Note(text="brief"))
    assert kept.recall(["a"], within=10 * MINUTE)
    clock.advance(minutes=2)
    assert kept.recall(["a"], within=10 * MINUTE) == {}


def test_a_partition_too_large_to_remember_is_read_each_time(notes):
    writer, reader = notes(), notes()
    writer.write_many({str(number): Note(text="x" * 80_000) for number in range(60)})
    assert len(reader.recall_all(within=MINUTE)) == 60
    writer.delete("0")
    assert len(reader.recall_all(within=MINUTE)) == 59
