from datetime import datetime, timedelta

import pytest

from tests.support.failures import pytest_assertion
from tests.support.history import CI, History, Result, failed
from tests.support.reconciling import job_ids, sent, sent_job_ids, troubles
from whyred.reconcile import runs
from whyred.store.partitions import padded

ROUNDING = pytest_assertion("ledger", "test_rounding")
GREEN = {"test": Result(), "lint": Result()}
PROMISED = timedelta(minutes=15)


@pytest.fixture
def history():
    history = History(writers=["dev-1"])
    history.step(GREEN)
    return history


def delay_of(message):
    return message.at - datetime.fromisoformat(message.body["job"]["completed_at"])


def lost_rerun(history, attempt, *, minutes):
    delivered = len(history.deliveries)
    rerun = history.rerun(attempt, {"test": Result(minutes=minutes)})
    for delivery in history.deliveries[delivered:]:
        delivery["lost"] = True
    return rerun


def test_nothing_is_sent_when_every_webhook_came(history, watch):
    history.step({"test": failed(ROUNDING), "lint": Result()})
    history.push()
    attempt = history.run(CI, {"test": failed(ROUNDING), "lint": Result()})
    history.wait(20)
    history.rerun(attempt, {"test": Result()})  # copies `lint`, which is never stored
    with watch(history) as run:
        run.run()
    assert sum(tick.report.missed for tick in run.ticks) == 0
    assert not sent(run, "job_completed") + sent(run, "run_updated") + troubles(run)


@pytest.mark.parametrize("minutes", [0.5, 3, 7, 11, 29, 64])
def test_a_wholly_lost_run_is_found_in_time_and_once(history, watch, minutes):
    history.push()
    attempt = history.run(CI, {"test": failed(ROUNDING, minutes=minutes)}, lost=True)
    with watch(history) as run:
        run.run()
        assert run.workspace().store.attempts().get(padded(attempt["workflow_run"]["id"], 1))
    assert sent_job_ids(run) == job_ids(attempt)
    assert delay_of(sent(run, "job_completed")[0]) <= PROMISED
    assert sum(tick.report.missed for tick in run.ticks) == 2


def test_a_failed_run_that_is_all_there_is_listed_once(watch):
    history = History()
    history.step({"test": failed(ROUNDING, minutes=1), "lint": Result(minutes=1)})
    with watch(history, config='[[repositories]]\nname = "*"') as run:  # a re-run would list it too
        run.run()
        assert sum(count for route, count in run.github.requests.items() if route.endswith("/jobs")) == 1


@pytest.mark.parametrize("other", [Result(), failed(ROUNDING)])
def test_one_lost_job_is_found_although_its_runs_webhook_came(history, watch, other):
    history.push()
    attempt = history.run(CI, {"test": Result(lost=True), "lint": other})
    with watch(history) as run:
        run.run()
    assert sent_job_ids(run) == [attempt["jobs"]["test"]["id"]]
    assert not sent(run, "run_updated")


@pytest.mark.parametrize("minutes", [1, 6, 12, 47, 101])
def test_a_long_runs_job_does_not_wait_for_the_runs_end(history, watch, minutes):
    history.push()
    history.run(CI, {"test": failed(ROUNDING, minutes=minutes, lost=True), "soak": Result(minutes=180)})
    with watch(history) as run:
        run.run()
    (message,) = sent(run, "job_completed")
    assert delay_of(message) <= PROMISED


@pytest.mark.parametrize("hours", [0.4, 5, 50])
def test_a_lost_rerun_of_an_old_run_is_found_without_its_copies(history, watch, hours):
    history.push()
    first = history.run(CI, {"test": failed(ROUNDING), "lint": Result()})
    first_over = history.now + timedelta(minutes=24)
    history.wait(hours * 60)
    second = lost_rerun(history, first, minutes=1)
    with watch(history) as run:
        run.run_until(first_over)
        run.clock.now = max(first_over, history.now - timedelta(hours=1))
        run.run()
    assert sent_job_ids(run) == [second["jobs"]["test"]["id"]]
    assert delay_of(sent(run, "job_completed")[0]) <= PROMISED


@pytest.mark.parametrize("offset", [0, 5, 10, 15])
def test_a_lost_rerun_is_found_in_time_behind_more_runs_than_a_sweep_reads(
    history, watch, monkeypatch, offset
):
    monkeypatch.setattr(runs, "PAGE_SIZE", 2)
    history.push()
    first = history.run(CI, {"test": failed(ROUNDING)})
    for _ in range(20):
        history.wait(1)
        history.broken_workflow(CI, conclusion="skipped")
    history.wait(60)
    first_over = history.now
    history.wait(48 * 60 + offset)
    second = lost_rerun(history, first, minutes=6)
    with watch(history) as run:
        run.run_until(first_over)
        run.clock.now = first_over + timedelta(hours=47)
        run.run()
    assert sent_job_ids(run) == [second["jobs"]["test"]["id"]]
    assert delay_of(sent(run, "job_completed")[0]) <= PROMISED


def test_an_attempt_that_was_lost_and_at_once_rerun_is_found(history, watch):
    history.push()
    first = history.run(CI, {"test": failed(ROUNDING, minutes=1)}, lost=True)
    history.wait(2)
    history.rerun(first, {"test": Result()})
    with watch(history) as run:
        run.run()
    assert sent_job_ids(run) == job_ids(first)


def test_a_broken_workflow_file_is_found(history, watch):
    history.push()
    history.broken_workflow(CI, lost=True)
    with watch(history) as run:
        run.run()
    assert [message.body["run"]["conclusion"] for message in sent(run, "run_updated")] == ["startup_failure"]


def test_ignored_jobs_are_not_missed(history, watch):
    history.step({"test": Result(), "lint": Result(lost=True)})
    with watch(history, config='[[repositories]]\nname = "*"\nignore_jobs = ["CI / lint"]') as run:
        run.run()
    assert not sent(run, "job_completed")


def test_a_lost_push_that_starts_no_run_moves_the_branch(history, watch):
    head, pushed_at = history.push(lost=True), history.now
    with watch(history) as run:
        run.run()
        assert run.workspace().store.branches().get("main").head == head
    (push,) = [message for message in sent(run, "branch_pushed") if message.body["after"] == head]
    assert push.body["before"] is None
    assert push.at - pushed_at <= timedelta(minutes=10)


def test_many_watched_branches_take_turns(history, watch):
    for number in range(25):
        history.switch(f"release/{number:02}")
        history.push()
    history.wait(20)
    head = history.push(lost=True)
    with watch(history, config='[[repositories]]\nname = "*"\nbranches = ["main", "release/*"]') as run:
        run.run()
        assert run.workspace().store.branches().get("release/24").head == head
    assert max(tick.calls for tick in run.ticks) < 25


def test_a_quarantine_issue_opened_and_closed_unseen_is_followed(history, watch):
    history.issue(7, title="DISABLED tests/test_ledger.py::test_rounding", lost=True)
    history.issue(8, title="A question", lost=True)
    opened_at = history.now
    history.wait(60)
    history.issue(7, "closed", lost=True)
    with watch(history) as run:
        run.run_until(opened_at + PROMISED)
        assert run.workspace().store.quarantines().get(padded(7)).is_open
        run.run_until(history.now + PROMISED)
        assert not run.workspace().store.quarantines().get(padded(7)).is_open
    assert [message.body["issue"]["number"] for message in sent(run, "issue_changed")] == [7, 7]


@pytest.mark.parametrize("title", ["Disabled buttons look wrong", "Unstable on slow networks", "DISABLEDX"])
def test_an_ordinary_issue_that_intake_ignores_is_not_a_missed_event(history, watch, title):
    history.wait(30)
    history.issue(7, title=title)
    with watch(history) as run:
        run.run_until(history.now + 2 * PROMISED)
    assert sent(run, "issue_changed") == []
    assert sum(tick.report.missed for tick in run.ticks) == 0


def test_a_quarantine_issue_deleted_unseen_is_lifted(history, watch):
    history.issue(7, title="DISABLED tests/test_ledger.py::test_rounding")
    history.wait(30)
    history.issue(7, "deleted", lost=True)
    with watch(history) as run:
        run.run()
        assert not any(entry.is_open for entry in run.workspace().store.quarantines().query())
    assert [message.body["action"] for message in sent(run, "issue_changed")] == ["deleted"]


def test_an_idle_repository_costs_a_few_calls_a_tick(history, watch):
    with watch(history) as run:
        run.run()
        run.ticks.clear()
        run.run_for(hours=2)
    assert len(run.ticks) == 24
    assert sum(tick.calls for tick in run.ticks) <= 4 * 24
