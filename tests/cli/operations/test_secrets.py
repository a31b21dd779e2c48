from datetime import timedelta

import pytest

from tests.support.history import START
from tests.support.stack import whyred
from whyred.adapters.aws.secrets_manager import ManagedSecrets
from whyred.adapters.github.webhooks import read_webhook
from whyred.errors import HttpRefusal
from whyred.ports.storage import SecretName
from whyred_cli.host.events import webhook_event
from whyred_cli.host.services import SettableClock
from whyred_cli.standins.faults import Kind
from whyred_functions.runtime.function_url import UrlRequest


class RunningIntake:
    """With its cache of secrets, on a clock that moves only while the command sleeps."""

    def __init__(self, stack):
        self.clock, services = SettableClock(START), stack.services
        self._secrets = ManagedSecrets(
            services.clients("secretsmanager"), services.resources.secrets, self.clock
        )

    def accepts(self, secret):
        try:
            request = UrlRequest.from_event(webhook_event("ping", "guid", {}, secret))
            return bool(read_webhook(request.headers, request.body, self._secrets))
        except HttpRefusal:
            return False


@pytest.fixture
def intake(connected, monkeypatch):
    intake = RunningIntake(connected.stack)
    assert intake.accepts("first")
    monkeypatch.setattr("time.sleep", lambda seconds: intake.clock.advance(seconds=seconds))
    return intake


def test_rotating_the_webhook_secret_refuses_neither_the_old_nor_the_new(connected, intake):
    result = whyred("secrets", "rotate", "webhook")
    new = connected.github.webhook_secret
    assert (result.exit_code, new != "first", new in result.output) == (0, True, False)
    assert intake.accepts(new)
    assert intake.accepts("first")

    assert whyred("secrets", "retire", "webhook").exit_code == 0
    intake.clock.now += timedelta(minutes=5)
    assert intake.accepts(new)
    assert not intake.accepts("first")


def test_rotations_that_break_off_never_drop_the_secret_that_github_holds(connected, intake, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("time.sleep", lambda _: connected.github.faults.fail_next(Kind.SERVER_ERROR))
        for _ in range(2):
            assert whyred("secrets", "rotate", "webhook").exit_code == 1
    assert whyred("secrets", "retire", "webhook").exit_code == 1
    assert RunningIntake(connected.stack).accepts("first")

    assert whyred("secrets", "rotate", "webhook").exit_code == 0
    assert whyred("secrets", "retire", "webhook").exit_code == 0
    assert connected.stack.secret(SecretName.WEBHOOK) == {"current": connected.github.webhook_secret}


def test_a_tokens_webhook_cannot_be_rotated_from_here(connected):
    assert whyred("secrets", "set", "github-token", stdin=connected.github.token).exit_code == 0
    result = whyred("secrets", "rotate", "webhook")
    assert result.exit_code == 1
    assert "secrets set webhook" in result.stderr
    assert connected.stack.secret(SecretName.WEBHOOK) == {"current": "first"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_setting_a_signing_secret_twice_keeps_the_one_before_and_the_session_key(connected, encoding):
    before = connected.stack.secret(SecretName.API)
    for _ in range(2):
        assert whyred("secrets", "set", "slack-signing", stdin="next\r\n".encode(encoding)).exit_code == 0
    changed = {"slack_signing_secret": "next", "previous_slack_signing_secret": "signing"}
    assert connected.stack.secret(SecretName.API) == before | changed


def test_rotating_the_session_key_keeps_slacks_signing_secret(connected):
    before = connected.stack.secret(SecretName.API)
    assert whyred("secrets", "rotate", "session").exit_code == 0
    after = connected.stack.secret(SecretName.API)
    assert after["session_key"] != before["session_key"]
    assert after["slack_signing_secret"] == "signing"


def test_a_new_key_needs_no_app_id(connected):
    connected.stack.store_secret(
        SecretName.GITHUB, {"app_id": str(connected.github.app_id), "private_key": "x"}
    )
    assert whyred("secrets", "set", "github-app", stdin=connected.github.private_key).exit_code == 0
    assert connected.stack.secret(SecretName.GITHUB)["private_key"] == connected.github.private_key.strip()


@pytest.mark.parametrize(
    ("arguments", "stdin", "complaint"),
    [
        (["github-token"], "mistyped-value", "Bad credentials"),
        (["github-app"], "mistyped-value", "PEM"),
        (["slack-token"], "mistyped-value", "invalid_auth"),
        (["slack-webhook"], "mistyped-value", "https://"),
        (["webhook"], "\n", "is empty"),
        (["webhook"], "mistyped-value\nand more", "one line"),
        (["webhook"], "x" * 40_000, "larger than"),
        (["webhook", "mistyped-value"], "", "never given as an argument"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_wrong_credential_is_neither_stored_nor_printed(connected, arguments, stdin, complaint):
    before = [connected.stack.secret(name) for name in SecretName]
    result = whyred("secrets", "set", *arguments, stdin=stdin)
    assert result.exit_code != 0
    assert complaint in result.stderr
    assert "mistyped-value" not in result.output
    assert [connected.stack.secret(name) for name in SecretName] == before
