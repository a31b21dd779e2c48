import html
import json
import re
from types import SimpleNamespace

import pytest
import urllib3

from tests.support.stack import WEBHOOK_URL, whyred
from whyred.config import load_config
from whyred.ports.storage import SecretName


@pytest.fixture
def browser(monkeypatch):
    """Does what a person and GitHub's form would."""
    seen = SimpleNamespace(manifest=None)

    def visit(address):
        page = urllib3.request("GET", address).data.decode()
        seen.action, _, state = html.unescape(re.search('action="(.*?)"', page)[1]).partition("?state=")
        seen.manifest = json.loads(html.unescape(re.search('value="(.*?)"', page)[1]))
        back = seen.manifest["redirect_url"]
        seen.stray_status = urllib3.request("GET", f"{back}?code=stray&state=another").status
        assert urllib3.request("GET", f"{back}?code=made&state={state}").status == 200

    monkeypatch.setattr("webbrowser.open", visit)
    return seen


def test_setup_leaves_a_stack_that_doctor_finds_healthy_and_prints_no_secret(deployed, browser):
    result = whyred("setup", stdin=f"mistyped\n{deployed.slack.token}\nsigning-value\n")
    assert result.exit_code == 0
    assert "invalid_auth" in result.output
    assert '"request_url": "https://dashboard.example/slack"' in result.output
    assert browser.manifest["hook_attributes"] == {"url": WEBHOOK_URL}
    assert set(browser.manifest["default_permissions"].values()) == {"read"}
    assert browser.stray_status == 403
    assert deployed.stack.secret(SecretName.WEBHOOK) == {"current": deployed.github.webhook_secret}
    for secret in (deployed.github.webhook_secret, "PRIVATE KEY", deployed.slack.token, "signing-value"):
        assert secret not in result.output
    assert whyred("doctor").exit_code == 0


def test_setup_writes_a_first_configuration_and_asks_github_only_for_its_features(deployed, browser):
    deployed.config.unlink()
    options = ["--github", deployed.github.url, "--feature", "pull-comments"]
    assert whyred("setup", *options, stdin="acme/widgets, acme/tools\n#builds\n\n\n").exit_code == 0
    config = load_config(deployed.config)
    assert [entry.name for entry in config.repositories] == ["acme/widgets", "acme/tools"]
    assert (config.slack.channel, config.github.pull_comments, config.github.reruns) == (
        "#builds",
        True,
        False,
    )
    assert deployed.stack.services.config.repositories == config.repositories
    assert browser.action == f"{deployed.github.url}/organizations/acme/settings/apps/new"
    permissions = browser.manifest["default_permissions"]
    assert [name for name in permissions if permissions[name] == "write"] == ["pull_requests"]


def test_setup_asks_for_what_experiments_and_reverts_write(deployed, browser):
    deployed.config.unlink()
    options = ["--github", deployed.github.url, "--experiment-on", "CI", "--feature", "reverts"]
    assert whyred("setup", *options, stdin="acme/widgets\n#ci\n\n\n").exit_code == 0
    experiments, permissions = (
        load_config(deployed.config).experiments,
        browser.manifest["default_permissions"],
    )
    assert (experiments.workflows, experiments.reverts) == (("CI",), True)
    assert [name for name in permissions if permissions[name] == "write"] == [
        "actions",
        "contents",
        "pull_requests",
    ]


def test_a_users_app_is_created_in_their_own_settings(deployed, browser):
    assert whyred("setup", "--personal", stdin="\n\n").exit_code == 0
    assert browser.action == f"{deployed.github.url}/settings/apps/new"


def test_setup_run_again_changes_nothing(connected, browser):
    before = [connected.stack.secret(name) for name in SecretName], connected.config.read_text()
    assert whyred("setup").exit_code == 0
    assert browser.manifest is None
    assert ([connected.stack.secret(name) for name in SecretName], connected.config.read_text()) == before


def test_a_wrong_repository_name_writes_nothing(deployed):
    deployed.config.unlink()
    result = whyred("setup", "--repository", "widgets", "--channel", "#ci")
    assert result.exit_code == 2
    assert "owner/name" in result.stderr
    assert not deployed.config.exists()
