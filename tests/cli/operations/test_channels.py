import json

import pytest

from tests.support.stack import whyred
from whyred.clock import system_clock
from whyred.ports.storage import SecretName
from whyred_cli.host.environment import secrets_from
from whyred_cli.standins.pagerduty import PagerDutyStandIn
from whyred_cli.standins.webhook import WebhookStandIn

PAGER, HOOK = "pagerduty:on-call", "webhook:audit"


@pytest.fixture
def world(connected):
    with PagerDutyStandIn(system_clock) as connected.pagerduty, WebhookStandIn(system_clock) as receiver:
        (pager_url, key), (hook_url, secret) = connected.pagerduty.connect(PAGER), receiver.connect(HOOK)
        connected.secrets = {PAGER: key, HOOK: secret}
        with connected.config.open("a") as config:
            config.write(f'\n[[alerts.routes]]\nto = ["{PAGER}", "{HOOK}"]\n')
            config.write(f'[alerts.urls]\n"{PAGER}" = "{pager_url}"\n"{HOOK}" = "{hook_url}"\n')
        assert whyred("config", "push").exit_code == 0
        yield connected


def store(destination, secret):
    return whyred("secrets", "set", "channel", "--for", destination, stdin=secret)


def health():
    findings = json.loads(whyred("doctor", "--json").stdout)["findings"]
    return [finding["health"] for finding in findings if finding["check"] in (PAGER, HOOK)]


def test_doctor_tries_each_destination_once_its_secret_is_stored_and_pages_nobody(world):
    assert store(HOOK, world.secrets[HOOK]).exit_code == 0
    assert health() == ["fault", "ok"]
    assert store(PAGER.upper(), world.secrets[PAGER]).exit_code == 0
    assert health() == ["ok", "ok"]
    assert world.pagerduty.pages == []


def test_a_secret_that_cannot_work_is_not_stored(world):
    assert "32 characters" in store(PAGER, "mistyped").output
    assert "config push" in store("pagerduty:other", world.secrets[PAGER]).output
    assert world.stack.secret(SecretName.CHANNELS) == {}


def test_serve_reads_a_destinations_secret_from_its_variable():
    environment = {
        "WHYRED_WEBHOOK_SECRET": "a",
        "GITHUB_TOKEN": "b",
        "WHYRED_CHANNEL_PAGERDUTY_ON_CALL": "key",
    }
    assert secrets_from(environment)[SecretName.CHANNELS] == {PAGER: "key"}
