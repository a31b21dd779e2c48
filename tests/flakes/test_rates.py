"""A flake's rate, counted from its jobs' stored results."""

from datetime import timedelta

import pytest

from tests.support.timelines import at, cause, result
from whyred.adapters.local.sqlite import Database, SqliteTable
from whyred.flakes.evidence import with_rate
from whyred.flakes.service.rates import Rates
from whyred.incidents.service.timelines import timeline_key
from whyred.model.flake import Flake, Sighting, Sign
from whyred.store.partitions import Store

NOON = at(0).replace(hour=12, minute=0)


@pytest.fixture
def store():
    database = Database()
    yield Store(SqliteTable(database), lambda: NOON, "acme/widgets")
    database.close()


def add_runs(store, runs, shards=1):
    """The first shard of every tenth run fails."""
    results = [
        result(seq, "a" if (seq % 10, shard) == (0, 1) else ".", f"test ({shard}, {shards})").model_copy(
            update={"job_id": seq * 100 + shard}
        )
        for seq in range(1, runs + 1)
        for shard in range(1, shards + 1)
    ]
    store.timeline("main", "f").write_many({timeline_key(each): each for each in results})


def flake(pieces, minutes=0):
    seen_at, failed = NOON + timedelta(minutes=minutes), result(10, "a")
    sighting = Sighting(
        sign=Sign.RERUN, cause=cause("a"), job=failed.ref, family_key="f", at=seen_at, sha="c", branch="main"
    )
    return Flake(
        key="a", cause=cause("a"), jobs=(), pieces=pieces, evidence=(sighting,), last_seen_at=seen_at
    )


@pytest.mark.parametrize(
    ("runs", "shards", "counted"), [(40, 1, (4, 40)), (40, 4, (4, 40)), (150, 4, (10, 99))]
)
def test_a_run_counts_once_however_many_shards_it_has(store, runs, shards, counted):
    add_runs(store, runs, shards)
    measured = Rates(store).measured(flake(3), [])
    assert (measured.failures, measured.runs) == counted


@pytest.mark.parametrize(
    ("before", "after", "is_measured"),
    [
        (flake(3), flake(3), False),
        (flake(3), flake(4, minutes=5), True),
        (flake(20), flake(21, minutes=5), False),
        (flake(20), flake(21, minutes=65), True),
        (flake(20), flake(12), True),
    ],
    ids=["no news", "little evidence", "much evidence", "an hour later", "an incident explained some"],
)
def test_a_rate_is_measured_again_when_it_may_have_moved(store, before, after, is_measured):
    add_runs(store, 40)
    updated = Rates(store).updated(after, with_rate(before, 1, 2), [])
    assert updated == (with_rate(after, 4, 40) if is_measured else with_rate(after, 1, 2))
