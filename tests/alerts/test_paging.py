"""Slack, PagerDuty and the webhook together, through the routes and the queue."""

from datetime import timedelta

import pytest

from tests.support.failures import pytest_assertion
from tests.support.history import History, Result, failed
from tests.support.notify import channel, fixed, incident, read, relapsed
from tests.support.pipeline import pipeline
from whyred.alerts.service.backfill import hold_announcements
from whyred.messages.notices import IncidentChanged
from whyred.messages.sending import send_notice
from whyred.model.handling import Handling
from whyred.ports.storage import QueueName, SecretName
from whyred.store.partitions import Store
from whyred_cli.standins.faults import Kind

EVERYWHERE = '[[alerts.routes]]\nto = ["#ci", "#team", "pagerduty:on-call", "webhook:audit"]'
ESCALATING = """
[[alerts.escalations]]
after_minutes = 10
mention = ["S111"]
[[alerts.escalations]]
after_minutes = 30
to = ["pagerduty:on-call"]
"""


@pytest.fixture
def run(tmp_path):
    with channel(tmp_path, EVERYWHERE) as run:
        yield run


@pytest.fixture
def escalating(tmp_path):
    with channel(tmp_path, ESCALATING, reconcile=True) as run:
        yield run


def pages(run):
    return [page["status"] for page in run.feeds["pagerduty"].pages]


def heard(run):
    return {
        "slack": len(run.slack.messages),
        "pagerduty": len(pages(run)),
        "webhook": len(run.feeds["webhook"].events),
    }


def take(run):
    run.workspace().store.handling().put("a1", Handling(taken_by="ana"))


def test_one_page_is_triggered_acknowledged_and_resolved(run):
    run.announce(incident())
    assert pages(run) == ["triggered"]
    take(run)
    run.announce(incident())
    assert pages(run) == ["acknowledged"]
    run.announce(fixed())
    assert pages(run) == ["resolved"]
    assert [(message["channel_name"], len(message["replies"])) for message in run.slack.messages] == [
        ("ci", 1),
        ("team", 1),
    ]


def test_after_a_resolve_only_a_relapse_pages_again(run):
    run.announce(incident())
    run.feeds["pagerduty"].resolve_by_hand()
    for state in (incident(jobs=("CI / more",), affected=()), fixed(), incident(), fixed()):
        run.announce(state)
    assert pages(run) == ["resolved"]
    run.announce(relapsed())
    assert pages(run) == ["resolved", "triggered"]


def test_a_page_that_got_no_answer_is_still_resolved(run):
    run.feeds["pagerduty"].faults.fail_next(Kind.DROP)
    run.announce(incident(), seconds=1)
    run.announce(incident(ending="withdrawn"))
    assert pages(run) == ["resolved"]


@pytest.mark.parametrize("down", ["slack", "pagerduty", "webhook"])
def test_an_outage_of_one_channel_delays_no_other(run, down):
    everything = {"slack": 4, "pagerduty": 2, "webhook": 2}
    {**run.feeds, "slack": run.slack}[down].faults.outage(run.clock.now + timedelta(hours=1))
    run.announce(incident(), seconds=0)
    run.announce(incident(id="b2"), seconds=0)
    assert heard(run) == everything | {down: 0}
    run.run_for(minutes=66)
    assert heard(run) == everything


def test_a_destination_that_hangs_delays_no_other(run):
    notice = IncidentChanged(**run.workspace().outbox.envelope, incident_id="a1")
    run.workspace().store.incidents().put("a1", incident())
    send_notice(run.services.queue, notice)
    run.host.poll(QueueName.NOTIFY)  # routes it
    assert run.host.receive(QueueName.NOTIFY)  # by an invocation that never gets past its first notice
    run.host.drain()
    assert sum(heard(run).values()) == 3


def test_a_missing_secret_stops_only_its_destination_until_it_is_stored(run):
    secrets = run.services.secrets[SecretName.CHANNELS]
    key = secrets.pop("pagerduty:on-call")
    run.announce(incident())
    assert heard(run) == {"slack": 2, "pagerduty": 0, "webhook": 1}
    secrets["pagerduty:on-call"] = key
    run.announce(incident())
    assert heard(run) == {"slack": 2, "pagerduty": 1, "webhook": 1}


def test_another_repositorys_backfill_holds_up_nothing_in_the_same_channel(run):
    newcomer = run.workspace().repository.model_copy(update={"name": "acme/new"})
    store = Store(run.services.table, run.clock, newcomer.key)
    hold_announcements(store, run.clock.now + timedelta(minutes=20))
    store.incidents().put("old", incident(id="old", repository=newcomer.name))
    send_notice(
        run.services.queue, IncidentChanged(correlation_id="", repository=newcomer, incident_id="old")
    )
    run.announce(incident(), seconds=0)
    assert heard(run) == {"slack": 2, "pagerduty": 1, "webhook": 1}
    run.run_for(minutes=23)
    assert heard(run) == {"slack": 4, "pagerduty": 2, "webhook": 2}


def test_what_nobody_takes_reaches_a_group_and_then_the_pager(escalating):
    run = escalating
    run.announce(incident(branch="next"), seconds=9 * 60)
    replies = run.slack.messages[0]["replies"]
    assert (replies, pages(run)) == ([], [])
    run.run_for(minutes=7)
    assert ["<!subteam^S111>" in reply["text"] and reply["reply_broadcast"] for reply in replies] == [True]
    assert pages(run) == []
    run.run_for(minutes=20)
    assert (len(replies), pages(run)) == (1, ["triggered"])
    run.announce(fixed(branch="next"))
    run.announce(relapsed(branch="next"), seconds=5 * 60)
    assert pages(run) == ["resolved"]


def test_taking_an_incident_stops_its_escalation(escalating):
    escalating.announce(incident(branch="next"), seconds=5 * 60)
    take(escalating)
    escalating.run_for(minutes=40)
    assert (escalating.slack.messages[0]["replies"], pages(escalating)) == ([], [])


def test_an_incident_that_slack_never_showed_escalates_all_the_same(escalating):
    escalating.slack.refusals["#ci"] = "is_archived"
    escalating.announce(incident(branch="next"), seconds=36 * 60)
    assert pages(escalating) == ["triggered"]


def test_an_escalation_brings_back_a_deleted_message(escalating):
    escalating.announce(incident(branch="next"))
    escalating.slack.delete(escalating.slack.messages[0]["ts"])
    escalating.run_for(minutes=20)
    (message,) = escalating.slack.messages
    assert ["Escalated" in read(reply) for reply in message["replies"]] == [True]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_under_chaos_nobody_is_paged_twice(tmp_path, seed):
    history = History()
    history.step({"test": Result(), "other": Result()})
    history.step({"test": failed(pytest_assertion("ledger", "test_rounding")), "other": Result()}, times=3)
    history.step({"test": Result(), "other": failed(pytest_assertion("auth", "test_login"))}, times=3)
    with pipeline(history, tmp_path, chaos=seed, config=f'[[repositories]]\nname = "*"\n{EVERYWHERE}') as run:
        for standin in run.feeds.values():
            standin.faults.rate = 0.4
        run.run()
    assert sorted(pages(run)) == ["resolved", "triggered"]
    milestones = [
        event["event"] for event in run.feeds["webhook"].events if event["event"] != "incident.updated"
    ]
    assert sorted(milestones) == ["incident.ended", "incident.opened", "incident.opened"]
