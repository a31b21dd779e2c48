import pytest

from tests.support.stack import stack_on_moto, whyred
from whyred.ports.storage import SecretName


@pytest.fixture
def deployed(tmp_path, monkeypatch):
    """Just after `make deploy`."""
    monkeypatch.chdir(tmp_path)
    with stack_on_moto(tmp_path, monkeypatch) as world:
        yield world


@pytest.fixture
def connected(deployed):
    """After `whyred setup`."""
    stack, github = deployed.stack, deployed.github
    assert whyred("config", "push").exit_code == 0
    github.webhook_secret = "first"
    stack.store_secret(SecretName.WEBHOOK, {"current": "first"})
    stack.store_secret(SecretName.GITHUB, {"app_id": str(github.app_id), "private_key": github.private_key})
    stack.store_secret(SecretName.SLACK, {"bot_token": deployed.slack.token})
    stack.store_secret(SecretName.API, {**stack.secret(SecretName.API), "slack_signing_secret": "signing"})
    return deployed
