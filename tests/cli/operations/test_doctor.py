import json
from datetime import timedelta

import pytest

from tests.support.stack import whyred
from whyred.clock import system_clock
from whyred.model.repository import Repository, Served
from whyred.ports.storage import QueueName, SecretName
from whyred.reconcile.cursor import Cursor, save_cursor
from whyred.store.partitions import Store, served_repositories
from whyred_functions.runtime.retries import FailedTries, Postponement, failed_tries

WIDGETS = Repository(name="acme/widgets", default_branch="main", url="https://github.com/acme/widgets")


def complaints(*options):
    result = whyred("doctor", "--json", *options)
    report = json.loads(result.stdout)
    found = [finding for finding in report["findings"] if finding["health"] != "ok"]
    assert all(finding["mend"] for finding in found)
    assert result.exit_code == (not report["healthy"]) == any(entry["health"] == "fault" for entry in found)
    return [f"{finding['health']}: {finding['detail']} -> {finding['mend']}" for finding in found]


def note_activity(world, *, event=timedelta(0), tick=timedelta(0)):
    services, now = world.stack.services, system_clock()
    served = Served(repository=WIDGETS, last_event_at=now - event)
    served_repositories(services.table, services.clock).put(WIDGETS.name, served)
    save_cursor(Store(services.table, services.clock, WIDGETS.name), Cursor(began_at=now, turn_at=now - tick))


def configure(world, old, new):
    world.config.write_text(world.config.read_text().replace(old, new))
    assert whyred("config", "push").exit_code == 0


def turn_alarm_on(world):
    cloudwatch = world.stack.services.clients("cloudwatch")
    metric = {"Namespace": "whyred", "MetricName": "Heartbeat", "Statistic": "Sum", "Period": 60}
    test = {"EvaluationPeriods": 1, "Threshold": 1, "ComparisonOperator": "LessThanThreshold"}
    topics = [world.stack.outputs["AlarmTopic"]]
    cloudwatch.put_metric_alarm(
        AlarmName="whyred-Quiet", AlarmDescription="Read on", AlarmActions=topics, **metric, **test
    )
    cloudwatch.set_alarm_state(AlarmName="whyred-Quiet", StateValue="ALARM", StateReason="test")


def dead_letter(world):
    world.stack.services.queue.dead_letter(QueueName.CLASSIFY, "{}", group=None, error="broken")


def postpone(world):
    now = system_clock()
    wait = Postponement(
        sent_at=now - timedelta(hours=2), due_at=now + timedelta(minutes=4), reason="It is down"
    )
    failed_tries(world.stack.services, QueueName.DOWNLOAD).put("id", FailedTries(postponement=wait))


def use_fine_grained_token(world):
    world.stack.store_secret(SecretName.GITHUB, {"token": world.github.token})
    del world.github.permissions["checks"]


def store(name, **values):
    return lambda world: world.stack.store_secret(name, values)


@pytest.fixture
def healthy(connected):
    note_activity(connected)
    topic = connected.stack.outputs["AlarmTopic"]
    connected.stack.services.clients("sns").subscribe(
        TopicArn=topic, Protocol="email", Endpoint="a@example.com"
    )
    return connected


def test_a_healthy_stack_draws_no_complaint_and_no_write(healthy):
    assert complaints() == []
    assert healthy.slack.writes == healthy.github.writes == []


BREAKAGES = {
    "fault: none is stored, so every webhook is refused": store(SecretName.WEBHOOK),
    "warning: the previous one is still accepted": store(SecretName.WEBHOOK, current="a", previous="b"),
    "fault: no GitHub credentials are stored": store(SecretName.GITHUB),
    "Bad credentials": store(SecretName.GITHUB, token="revoked"),
    "invalid_auth": store(SecretName.SLACK, bot_token="revoked"),
    "warning: no signing secret": store(SecretName.API, session_key="k"),
    "fault: the App lacks checks: read": lambda world: world.github.permissions.pop("checks"),
    "fault: the App lacks the event push": lambda world: world.github.events.remove("push"),
    "webhooks to https://old.example": lambda world: setattr(
        world.github, "webhook_url", "https://old.example"
    ),
    "installed nowhere that": lambda world: configure(world, "[github]", "[github]\ninstallations = [99]"),
    "fault: #ci is archived": lambda world: world.slack.refusals.update({"#ci": "is_archived"}),
    "/invite @whyred": lambda world: world.slack.refusals.update({"#ci": "not_in_channel"}),
    "channel_not_found (#typo)": lambda world: configure(
        world, '"#ci"', '"#ci"\nroutes = [{channel = "#typo"}]'
    ),
    "fault: classify has 1 dead letter": dead_letter,
    "fault: download has put off 1 message, the oldest for 2": postpone,
    "warning: the token cannot read annotations": use_fine_grained_token,
    "warning: acme/widgets: the last came 4": lambda world: note_activity(world, event=timedelta(days=4)),
    "fault: acme/widgets was last reconciled": lambda world: note_activity(world, tick=timedelta(hours=1)),
    "whyred-Quiet is on -> Read on": turn_alarm_on,
    "try again in a few minutes": lambda world: world.github.faults.outage(
        system_clock() + timedelta(hours=1)
    ),
}


@pytest.mark.parametrize("expected", BREAKAGES)
def test_each_breakage_draws_one_complaint_with_its_mend(healthy, expected):
    BREAKAGES[expected](healthy)
    (complaint,) = complaints()
    assert expected in complaint


def test_a_feature_switched_on_later_needs_its_permission(healthy):
    healthy.github.permissions["actions"] = "read"
    assert complaints() == []
    configure(healthy, "[github]", "[github]\nreruns = true")
    assert "lacks actions: write" in complaints()[0]


@pytest.mark.parametrize(
    ("settings", "lacking"),
    [
        ('workflows = ["CI"]', ["actions: write, contents: write"]),
        ('workflows = ["CI"]\nbisect = false', ["actions: write"]),
        ('workflows = ["CI"]\ndry_run = true', []),
        ("reverts = true", ["contents: write, pull_requests: write"]),
    ],
)
def test_experiments_and_reverts_need_their_permissions(healthy, settings, lacking):
    healthy.github.permissions = dict.fromkeys(healthy.github.permissions, "read")
    configure(healthy, "[github]", f"[experiments]\n{settings}\n[github]")
    assert [complaint.partition("lacks ")[2].partition(" ->")[0] for complaint in complaints()] == lacking


def test_a_repository_without_the_app_is_named(healthy):
    configure(healthy, "[github]", '[[repositories]]\nname = "acme/tools"\n[github]')
    assert "fault: The GitHub App is not installed on acme/tools" in complaints()[0]


def test_a_new_stack_is_told_every_step_that_is_left(deployed):
    result = whyred("doctor")
    assert result.exit_code == 1
    for step in ("whyred config push", "whyred setup", "whyred secrets set slack-token", "AlarmEmail="):
        assert step in result.stdout


def test_a_missing_stack_is_a_finding_too(deployed):
    (complaint,) = complaints("--stack", "other")
    assert "no stack named 'other'" in complaint
