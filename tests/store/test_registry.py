import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from whyred.model.base import Model
from whyred.store import registry
from whyred.store.partitions import Store

ROOT = Path(__file__).parents[2]
SOURCES = {
    path: path.read_text()
    for folder in ("shared", "functions", "cli")
    for path in ROOT.glob(f"{folder}/**/*.py")
}


def test_the_tables_page_shows_the_registry():
    rows = re.findall(
        r"^\| `([^`]+)` \| (.*) \| (.*) \| (.*) \|$", (ROOT / "docs/table.md").read_text(), re.M
    )
    registered = registry.all_partitions()
    assert rows == [(p.key, p.sort_key, p.holds, "" if p.days is None else str(p.days)) for p in registered]


def test_no_two_partitions_can_have_the_same_key():
    shapes = [(partition.kind, partition.key.count("#") > 0) for partition in registry.all_partitions()]
    assert len(shapes) == len(set(shapes))


def test_the_code_opens_every_registered_partition_and_no_other():
    opened = {name for text in SOURCES.values() for name in re.findall(r"\bregistry\.([A-Z_]+)", text)}
    registered = {name for name, value in vars(registry).items() if isinstance(value, registry.Partition)}
    assert registered - opened == set()
    unregistered = [
        path for path, text in SOURCES.items() if re.search(r"\bCollection\(|\.collection\(", text)
    ]
    assert [path.name for path in unregistered if path.parent.name != "store"] == []


def test_a_partition_is_not_opened_with_a_part_of_its_key_missing():
    store = Store(None, lambda: datetime.now(UTC), "acme/widgets")
    with pytest.raises(TypeError, match="timeline#REPO#branch#FAMILY"):
        store.open(registry.TIMELINE, Model, "main")
