import pytest

from whyred.config import Config
from whyred.errors import BadInput
from whyred.ports.storage import Item
from whyred.store.stored_config import read_config, read_stored_config, write_config


def test_an_item_reads_back_whole_until_it_is_replaced_or_deleted(host):
    table, item = host.table, Item("sk", 'naïve \x1b "🙂"', 3, 1_900_000_000)
    assert table.get("pk", "sk") is None
    table.put("pk", item)
    assert (table.get("pk", "sk"), table.get("other", "sk")) == (item, None)
    table.put("pk", Item("sk", "second"))
    assert table.get("pk", "sk") == Item("sk", "second", 0, None)
    table.delete("pk", "sk")
    table.delete("pk", "sk")
    assert table.get("pk", "sk") is None


def test_a_conditional_write_needs_the_stored_revision(host):
    table = host.table
    assert not table.put_if("pk", Item("sk", "a", 1), revision=0)
    assert table.put_if("pk", Item("sk", "a"), revision=None)
    assert not table.put_if("pk", Item("sk", "a"), revision=None)
    assert not table.put_if("pk", Item("sk", "b", 2), revision=1)
    assert table.put_if("pk", Item("sk", "c", 1, 5), revision=0)
    assert table.get("pk", "sk") == Item("sk", "c", 1, 5)


def test_a_query_gives_an_inclusive_range_in_the_order_of_utf8_bytes(host):
    keys = ["10", "9", "B", "a", "a#1", "é", "\uff5e", "🙂"]
    for key in reversed(keys):
        host.table.put("pk", Item(key, "x"))
    host.table.put("pk2", Item("a", "x"))

    def found(**options):
        return [item.sk for item in host.table.query("pk", **options)]

    assert found() == keys
    assert found(descending=True, limit=2) == ["🙂", "\uff5e"]
    assert found(first="B", last="a") == ["B", "a"]
    assert found(first="a", last="a\U0010ffff") == ["a", "a#1"]
    assert found(first="é") == keys[-3:]
    assert found(last="9", descending=True) == ["9", "10"]
    assert found(first="b", last="a") == found(limit=0) == []


def test_a_query_runs_on_past_a_page_of_one_megabyte(host):
    for number in range(8):
        host.table.put("pk", Item(str(number), "x" * 300_000))
    assert [item.sk for item in host.table.query("pk")] == list("01234567")
    assert [item.sk for item in host.table.query("pk", descending=True, limit=5)] == list("76543")


def test_what_dynamodb_would_refuse_is_refused(host):
    for pk, item in [
        ("pk", Item("sk", "é" * 205_000)),
        ("pk", Item("é" * 513, "x")),
        ("p" * 2049, Item("sk", "x")),
        ("pk", Item("", "x")),
        ("pk", Item("sk", "\ud800")),
    ]:
        with pytest.raises(BadInput):
            host.table.put(pk, item)
    assert host.table.query("pk") == []
    host.table.put("p" * 2048, Item("s" * 1024, "x" * 400_000))


def test_the_stored_configuration_survives_a_wrong_one(host, clock):
    assert read_config(host.table, clock) == Config()
    write_config(host.table, clock, "# ours\n[thresholds]\nstreak = 4\n")
    with pytest.raises(BadInput, match="Did you mean streak"):
        write_config(host.table, clock, "[thresholds]\nstreek = 5\n")
    assert read_config(host.table, clock).thresholds.streak == 4
    assert read_stored_config(host.table, clock).text.startswith("# ours")


def test_batches_larger_than_one_call_are_written_and_read_in_the_order_asked(host):
    items = [Item(f"{number:03}", "x", number, 1_900_000_000) for number in range(130)]
    host.table.write_many("pk", items)
    keys = [item.sk for item in reversed(items)]
    assert host.table.get_many("pk", ["missing", *keys, keys[0]]) == items[::-1]
    host.table.write_many("pk", deletes=keys[:-1])
    assert host.table.query("pk") == items[:1]


def test_a_batch_may_be_empty_or_name_a_key_twice(host):
    host.table.write_many("pk")
    assert host.table.get_many("pk", []) == []
    host.table.write_many("pk", [Item("a", "first"), Item("a", "second"), Item("b", "x")], ["b"])
    assert host.table.query("pk") == [Item("a", "second")]


def test_a_batch_with_an_item_past_the_limit_writes_nothing(host):
    with pytest.raises(BadInput):
        host.table.write_many("pk", [Item("a", "x"), Item("b", "x" * 500_000)])
    assert host.table.query("pk") == []
