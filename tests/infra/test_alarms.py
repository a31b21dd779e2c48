"""Each alarm's expression, against the metrics of a replayed outage."""

from contextlib import contextmanager
from datetime import timedelta

import pytest

from tests.infra.cloudwatch import ALARMS, CloudWatch
from tests.support.failures import pytest_assertion
from tests.support.history import START, History, Result, failed
from tests.support.pipeline import DEFAULT_CONFIG, pipeline
from whyred.ports.storage import QueueName, SecretName
from whyred_cli.host.wiring import FUNCTIONS

ROUNDING = pytest_assertion("ledger", "test_rounding")
LATER = START + timedelta(days=1)


def break_and_fix():
    history = History()
    history.step({"test": Result(minutes=2)}, minutes=10)
    history.step({"test": failed(ROUNDING, minutes=2)}, times=2, minutes=10)
    history.step({"test": Result(minutes=2)}, minutes=10)
    return history


@pytest.fixture
def watch(tmp_path, monkeypatch):
    @contextmanager
    def watched(history=None, silence_hours=72, **options):
        with pipeline(history or break_and_fix(), tmp_path, strict=False, **options) as run:
            yield run, CloudWatch(run, monkeypatch, silence_hours=silence_hours)

    return watched


def kinds(*prefixes):
    return {name for name in ALARMS if name.startswith(prefixes)}


def test_a_healthy_stack_raises_nothing_until_it_has_heard_nothing_for_long(watch):
    with watch(silence_hours=2) as (_, cloudwatch):
        assert cloudwatch.alarms_raised_in(hours=2) == set()
        assert cloudwatch.alarms_raised_in(hours=1) == {"WebhookSilence"}


def test_an_outage_of_github_is_seen_although_sqs_does_not_count_postponed_messages(watch):
    with watch() as (run, cloudwatch):
        run.run_for(minutes=5)
        run.github.faults.outage(LATER)
        raised = cloudwatch.alarms_raised_in(minutes=70)
    assert {"MessageAge", "ReconcileTroubles"} <= raised
    assert not raised & kinds("DeadLetters", "QueueAgeDownload")


def test_a_long_rate_limit_is_seen_at_once_and_the_alarm_clears_afterwards(watch):
    with watch() as (run, cloudwatch):
        run.slack.faults.rate_limit(START + timedelta(minutes=70))
        assert "MessageAge" in cloudwatch.alarms_raised_in(minutes=30)
        cloudwatch.alarms_raised_in(minutes=110)
        assert cloudwatch.alarms_raised_in(minutes=5) == set()


def test_refusals_by_slack_and_github_are_seen(watch):
    history = break_and_fix()
    history.deliveries = [row for row in history.deliveries if row["at"] < "2026-03-02T09:30"]
    for _ in range(3):
        history.step({"test": failed(ROUNDING, minutes=2)}, minutes=5)
    with watch(history) as (run, cloudwatch):
        run.slack.refusals["#ci"] = "is_archived"
        run.github.permissions["issues"] = "read"
        assert cloudwatch.alarms_raised_in(minutes=70) == {"SlackRefusals", "GitHubRefusals"}


def test_a_page_that_cannot_be_sent_is_seen(watch):
    config = DEFAULT_CONFIG + '[[alerts.routes]]\nto = ["#ci", "pagerduty:on-call"]\n'
    with watch(config=config) as (run, cloudwatch):
        run.services.secrets[SecretName.CHANNELS] = {"pagerduty:on-call": "0" * 32}
        assert cloudwatch.alarms_raised_in(minutes=30) == {"ChannelRefusals"}


def test_webhooks_that_lambda_turns_away_are_seen_and_so_is_living_on_reconcile(watch):
    history = History()
    history.step({f"test {name}": Result(minutes=2) for name in "abc"}, times=42, minutes=5)
    with watch(history) as (run, cloudwatch):
        run.run_for(minutes=20)
        cloudwatch.throttled.add("intake")
        assert cloudwatch.alarms_raised_in(minutes=190) == {"WebhooksThrottled", "WebhooksMissed"}


def test_queues_that_nobody_reads_are_seen(watch, monkeypatch):
    with watch() as (run, cloudwatch):
        monkeypatch.setattr(run.host, "drain", lambda _: None)
        for queue in QueueName:
            run.services.queue.send(queue, "{}", group="g")
        assert cloudwatch.alarms_raised_in(minutes=45) >= kinds("QueueAge")


def test_unreadable_messages_are_seen(watch):
    with watch() as (run, cloudwatch):
        for queue in QueueName:
            run.services.queue.send(queue, "not json", group="g")
        assert cloudwatch.alarms_raised_in(minutes=5) == kinds("DeadLetters")


def test_functions_that_crash_are_seen(watch, monkeypatch):
    monkeypatch.setattr("whyred_cli.host.host.handler_of", lambda _: lambda *_: 1 / 0)
    with watch() as (run, cloudwatch):
        raised = set()
        for _ in range(7):
            for function in FUNCTIONS:
                run.host.invoke(function, {})
            raised |= cloudwatch.alarms_raised_in(minutes=5)
    assert raised == kinds("Errors", "ReconcileSilence")
