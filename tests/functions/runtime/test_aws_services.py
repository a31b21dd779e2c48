import json
import os
import subprocess
import sys

import pytest

from tests.support.history import START
from whyred.errors import TryLater, WhyredError
from whyred.ports.storage import QueueName, SecretName
from whyred.store.stored_config import write_config
from whyred_cli.host.moto_backend import moto_client, moto_services
from whyred_cli.host.services import SettableClock
from whyred_functions.runtime.aws import AwsServices, Resources, services_from_environment


def test_a_function_is_given_only_the_resources_it_needs(monkeypatch):
    monkeypatch.setenv("WHYRED_QUEUE_DOWNLOAD", "queue-url")
    monkeypatch.setenv("WHYRED_DLQ_TRACK", "dead-url")
    monkeypatch.setenv("WHYRED_SECRET_WEBHOOK", "arn")
    services = services_from_environment()
    assert services.resources == Resources(
        None, None, {"download": "queue-url"}, {"track": "dead-url"}, {"webhook": "arn"}
    )
    with pytest.raises(WhyredError, match="WHYRED_TABLE"):
        services.table.get("pk", "sk")
    with pytest.raises(WhyredError, match="notify queue is not set"):
        services.queue.send(QueueName.NOTIFY, "x", group="g")


@pytest.fixture
def services():
    clock = SettableClock(START)
    with moto_services(clock):
        [table] = moto_client("dynamodb").list_tables()["TableNames"]
        arns = {name: moto_client("secretsmanager").create_secret(Name=name)["ARN"] for name in SecretName}
        yield AwsServices(Resources(table, None, {}, {}, arns), moto_client, clock)


def rotate(services, name, **values):
    arn = services.resources.secrets[name]
    moto_client("secretsmanager").put_secret_value(SecretId=arn, SecretString=json.dumps(values))
    services.clock.advance(minutes=5)


def test_a_new_configuration_takes_effect_within_a_minute(services):
    assert services.config.thresholds.streak == 2
    write_config(services.table, services.clock, "thresholds.streak = 7")
    assert services.config.thresholds.streak == 2
    services.clock.advance(minutes=1)
    assert services.config.thresholds.streak == 7


def test_a_client_is_kept_until_its_secret_or_address_changes(services):
    rotate(services, SecretName.GITHUB, token="one")
    rotate(services, SecretName.SLACK, bot_token="one")
    github, slack = services.github, services.slack
    rotate(services, SecretName.GITHUB, token="two")
    assert (services.github is github, services.slack is slack) == (False, True)
    write_config(services.table, services.clock, 'github.api_url = "http://127.0.0.1:9/api/v3"')
    rotate(services, SecretName.SLACK, bot_token="two")
    assert (services.github.api_url, services.slack is slack) == ("http://127.0.0.1:9/api/v3", False)


def test_work_waits_for_githubs_credentials_and_does_without_slacks(services):
    assert services.slack is None
    with pytest.raises(TryLater, match="no GitHub credentials"):
        services.github.app()


@pytest.mark.parametrize("on_lambda", [True, False])
def test_metrics_are_printed_on_lambda_only_with_the_stack_as_their_one_dimension(on_lambda):
    script = """
from whyred.telemetry import metrics
metrics.flush_metrics()
for _ in range(150):
    metrics.add_metric("Heartbeat", "Count", 1)
metrics.flush_metrics()
"""
    variables = {"WHYRED_STACK": "prod", "POWERTOOLS_SERVICE_NAME": "track"}
    variables |= {"AWS_LAMBDA_FUNCTION_NAME": "track"} if on_lambda else {}
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | variables, capture_output=True, check=True
    )
    printed = [json.loads(line) for line in done.stdout.splitlines()]
    assert (sum(len(line["Heartbeat"]) for line in printed), done.stderr) == (150 * on_lambda, b"")
    for line in printed:
        [described] = line["_aws"]["CloudWatchMetrics"]
        assert (described["Namespace"], described["Dimensions"], line["stack"]) == (
            "whyred",
            [["stack"]],
            "prod",
        )
