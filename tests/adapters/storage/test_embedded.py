import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from whyred.adapters.local.sqlite import Database
from whyred.errors import BadInput
from whyred.ports.receiving import MAX_RECEIVES
from whyred.ports.storage import Item, QueueName

COUNT_UP = """
def count_up(table):
    for _ in range(100):
        while True:
            seen = table.get("pk", "n")
            if table.put_if("pk", seen._replace(revision=seen.revision + 1), revision=seen.revision):
                break
"""
IN_ANOTHER_PROCESS = """
import sys
from whyred.adapters.local.sqlite import Database, SqliteTable
table = SqliteTable(Database(sys.argv[1], durable=False))
print(flush=True)
count_up(table)
"""


def test_threads_and_another_process_lose_no_update(embedded, tmp_path):
    embedded.table.put("pk", Item("n", "x"))
    exec(COUNT_UP, shared := {})
    command = [sys.executable, "-c", COUNT_UP + IN_ANOTHER_PROCESS, str(tmp_path / "whyred.db")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as other, ThreadPoolExecutor(3) as pool:
        other.stdout.readline()
        list(pool.map(shared["count_up"], [embedded.table] * 3))
    assert embedded.table.get("pk", "n").revision == 400


def test_threads_never_receive_the_same_message(embedded):
    for number in range(200):
        embedded.queue.send(QueueName.DOWNLOAD, str(number))
    with ThreadPoolExecutor(4) as pool:
        batches = pool.map(
            lambda _: embedded.queue.receive(QueueName.DOWNLOAD, limit=5, hide_for=60), range(50)
        )
    assert sorted(int(message.body) for batch in batches for message in batch) == list(range(200))


def test_a_message_that_is_never_finished_ends_as_a_dead_letter(embedded):
    embedded.queue.send(QueueName.TRACK, "stuck", group="g")
    receives = sum(len(embedded.queue.receive(QueueName.TRACK, limit=1, hide_for=0)) for _ in range(1100))
    assert receives == MAX_RECEIVES
    assert [letter.body for letter in embedded.queue.dead_letters(QueueName.TRACK)] == ["stuck"]


def test_a_store_of_a_newer_format_is_refused(tmp_path):
    Database(tmp_path / "db").close()
    with closing(sqlite3.connect(tmp_path / "db")) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(BadInput, match=r"format 2.*upgrade"):
        Database(tmp_path / "db")


def test_another_programs_file_is_refused_and_left_as_it_was(tmp_path):
    (tmp_path / "text").write_text("not a database, but long enough to look into " * 5)
    with closing(sqlite3.connect(tmp_path / "theirs")) as connection:
        connection.execute("CREATE TABLE invoices (id)")
    for path in (tmp_path / "text", tmp_path / "theirs"):
        before = path.read_bytes()
        with pytest.raises(BadInput, match="not a whyred store"):
            Database(path)
        assert path.read_bytes() == before


def test_sweeping_removes_only_what_has_expired(embedded, tmp_path):
    for number in range(2500):
        embedded.table.put("pk", Item(f"{number:04}", "x", expires_at=number or None))
    embedded.blobs.write("old", [b"x"])
    embedded.blobs.write("new", [b"x"])
    os.utime(tmp_path / "blobs/old", (5, 5))
    assert (embedded.table.remove_expired(2497), embedded.blobs.remove_older_than(10)) == (2497, 1)
    assert [item.sk for item in embedded.table.query("pk")] == ["0000", "2498", "2499"]
    assert embedded.blobs.exists("new")
