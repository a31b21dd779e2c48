from datetime import timedelta

import pytest

from tests.support.failures import pytest_assertion
from tests.support.history import History, Result, failed
from tests.support.notify import channel, count_items_read, incident
from tests.support.reconciling import sent
from whyred.alerts.service.announcing import announce
from whyred.model.handling import Handling
from whyred.model.incident import Ending
from whyred.reconcile.cursor import Cursor
from whyred.reconcile.timers import start_timed_work

CONFIG = '[[repositories]]\nname = "*"\n[thresholds]\nstale_days = 1\n[slack]\nchannel = "#ci"\n'


@pytest.fixture
def green():
    history = History(writers=["dev-1"])
    history.step({"test": Result()})
    return history


@pytest.fixture
def red(green):
    green.step({"test": failed(pytest_assertion("ledger", "test_rounding"))}, times=2)
    return green


def the_incident(run):
    (incident,) = run.workspace().store.incidents().query()
    return incident


def test_a_green_branch_is_never_reviewed(green, watch):
    with watch(green, config=CONFIG) as run:
        run.run().run_for(hours=2)
    assert not sent(run, "settle_due")


def test_an_incident_goes_stale_with_no_event_and_no_github(red, watch):
    with watch(red, config=CONFIG) as run:
        run.run()
        run.github.faults.outage(run.clock.now + timedelta(days=2))
        run.sent.clear()
        run.clock.advance(hours=22)
        run.run_for(hours=3)
        assert the_incident(run).ending is Ending.STALE
    assert len(sent(run, "settle_due")) in (3, 4)
    assert not sent(run, "incident_changed")


def test_a_snoozes_end_is_announced_once(red, watch):
    with watch(red, config=CONFIG) as run:
        until = run.run().clock.now + timedelta(minutes=22)
        run.workspace().store.handling().put(the_incident(run).id, Handling(snoozed_until=until))
        announce(the_incident(run), run.services.config, run.workspace().outbox)
        run.run_for(hours=1)
    (notice,) = sent(run, "incident_changed")
    assert timedelta(0) <= notice.at - until < timedelta(minutes=5)


def test_a_reminder_is_prompted_when_due_and_until_someone_takes_the_incident(red, watch):
    with watch(red, config=CONFIG + "remind_after_minutes = 90") as run:
        run.run().run_for(hours=1)
        incident, taken_at = the_incident(run), run.clock.now
        run.workspace().store.handling().put(incident.id, Handling(taken_by="dev-1"))
        run.run_for(hours=1)
        assert len(run.slack.messages[0]["replies"]) == 1
    notices = sent(run, "incident_changed")
    assert timedelta(minutes=90) <= notices[0].at - incident.opened_at <= timedelta(minutes=95)
    assert notices[-1].at <= taken_at


def test_an_idle_tick_reads_nothing_however_many_incidents_are_open(tmp_path, monkeypatch):
    with channel(tmp_path, "remind_after_minutes = 600") as run:
        for number in range(20):
            run.show(incident(id=f"i{number}"))
        workspace, cursor = run.workspace(), Cursor(began_at=run.clock.now)
        start_timed_work(workspace.store, workspace.config, workspace.outbox, cursor)
        run.clock.advance(minutes=5)
        queued, items = run.services.queue.waiting(), count_items_read(run, monkeypatch)
        start_timed_work(workspace.store, workspace.config, workspace.outbox, cursor)
        assert (items, run.services.queue.waiting()) == ([], queued)


def test_a_new_setting_applies_to_incidents_that_are_already_open(red, watch):
    with watch(red, config=CONFIG) as run:
        config = run.run().services.config
        slack = config.slack.model_copy(update={"remind_after_minutes": 30})
        run.services.config = config.model_copy(update={"slack": slack})
        run.run_for(minutes=6)
        assert len(run.slack.messages[0]["replies"]) == 1


def test_a_digest_is_due_once_for_its_slot(green, watch):
    with watch(green, config=CONFIG + '[slack.digest]\nat = 12:00:00\ntime_zone = "Europe/Berlin"') as run:
        run.run().run_for(hours=3)
    (notice,) = sent(run, "digest_due")
    assert (notice.body["channel"], notice.body["slot"]) == ("#ci", "2026-03-02T12:00:00+01:00")


def test_an_unstable_issue_is_looked_at_when_it_expires(green, watch):
    green.issue(9, title="UNSTABLE CI / test")
    with watch(green, config=CONFIG + "[limits]\nunstable_days = 1") as run:
        run.run().clock.advance(hours=21)
        run.run_until(green.now + timedelta(hours=25, minutes=5))
    notices = sent(run, "quarantine_changed")
    assert {notice.body["issue"] for notice in notices} == {9}
    assert notices[0].at >= green.now + timedelta(days=1)
