"""`whyred.toml` in the table, so that it changes without a deployment."""

from datetime import datetime
from functools import lru_cache

from whyred.clock import Clock
from whyred.config import Config, parse_config
from whyred.model.base import Model
from whyred.ports.storage import Table
from whyred.store import registry
from whyred.store.partitions import open_partition

_KEY = "current"


class StoredConfig(Model):
    text: str
    written_at: datetime


def read_stored_config(table: Table, clock: Clock) -> StoredConfig | None:
    """The file as its author wrote it."""
    return open_partition(table, clock, registry.CONFIG, StoredConfig).get(_KEY)


def read_config(table: Table, clock: Clock) -> Config:
    stored = read_stored_config(table, clock)
    return _parsed(stored.text if stored else "")


def write_config(table: Table, clock: Clock, toml_text: str) -> None:
    """Refuses a file that is not valid, and leaves the stored one in force."""
    parse_config(toml_text)
    open_partition(table, clock, registry.CONFIG, StoredConfig).put(
        _KEY, StoredConfig(text=toml_text, written_at=clock())
    )


@lru_cache(maxsize=4)  # an unchanged file keeps its compiled rules
def _parsed(text: str) -> Config:
    return parse_config(text, source="the stored configuration")
