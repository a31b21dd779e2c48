"""A replay leaves out ticks while nothing happens, and comes to the same end."""

from datetime import timedelta
from itertools import pairwise

from tests.support.failures import pytest_assertion
from tests.support.history import CI, History, Result, failed
from tests.support.pipeline import DEFAULT_CONFIG, pipeline

ROUNDING = pytest_assertion("ledger", "test_rounding")
REMINDING = DEFAULT_CONFIG.replace("[slack]", "[slack]\nremind_after_minutes = 100000")


def replayed(history, folder, **options):
    """Return the report, and the times of the ticks."""
    with pipeline(history, folder, **options) as run:
        ticks, reconcile = [], run.host.reconcile
        run.host.reconcile = lambda: ticks.append(run.clock.now) or reconcile()
        return run.run().report(), ticks


def test_a_break_whose_webhooks_are_lost_after_a_quiet_night_is_found_as_quickly(tmp_path):
    history = History()
    history.step({"test": Result(minutes=2)}, minutes=10 * 60)
    for _ in range(2):
        history.push(lost=True)
        history.run(CI, {"test": failed(ROUNDING, minutes=2)}, lost=True)
        history.wait(5)
    thinned, few = replayed(history, tmp_path / "thinned")
    whole, every = replayed(history, tmp_path / "whole", config=REMINDING)
    assert len(few) < len(every) / 3
    assert thinned["incidents"] == whole["incidents"] != []
    assert [write["at"] for write in thinned["slack"]] == [write["at"] for write in whole["slack"]]


def test_no_tick_is_left_out_while_a_job_runs(tmp_path):
    history = History()
    history.step({"test": Result(minutes=150)}, minutes=160)
    history.push()
    _, ticks = replayed(history, tmp_path)
    assert {later - earlier for earlier, later in pairwise(ticks)} == {timedelta(minutes=5)}
