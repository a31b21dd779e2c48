"""`whyred dashboard`, `whyred try` and `whyred demo --serve`, run as a user runs them."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from datetime import timedelta
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from click.testing import CliRunner

from tests.support.dashboard import API, PAGES, ROUNDING, Caller
from tests.support.history import History, Result, failed
from tests.support.standins import serve_github
from whyred.clock import system_clock
from whyred.config import Config
from whyred_cli import browse
from whyred_cli.commands import dashboard
from whyred_cli.main import main


def whyred(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


@contextmanager
def serving(*arguments, stop=signal.SIGINT, **environment):
    """Follows the printed link, and yields a function that reads a page or sends a form."""
    command = [sys.executable, "-m", "whyred_cli", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        try:
            printed = ""
            while "/sign-in?" not in (link := next(process.stdout).strip()):
                printed += f"{link}\n"
            assert link.startswith("http://127.0.0.1:")
            opener = urllib.request.build_opener(
                urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
            )

            def read(page, form=None):
                body = urlencode(form).encode() if form else None
                with opener.open(link.partition("/sign-in")[0] + page, body, timeout=20) as answer:
                    return answer.read().decode()

            opener.open(link, timeout=20).close()
            read.printed = printed
            yield read
            process.send_signal(stop)
            assert process.wait(timeout=20) == 0
        finally:
            process.kill()


@pytest.fixture
def recent_github(tmp_path):
    history = History(start=system_clock().replace(microsecond=0) - timedelta(hours=3))
    history.step({"test": Result()})
    history.commit("Round half up", ROUNDING.change)
    history.step({"test": failed(ROUNDING)}, times=2)
    with serve_github(history, tmp_path / "github") as github:
        yield github.server


def test_a_state_is_served_until_ctrl_c(site):
    with serving("dashboard", "--state", site.services.folder) as read:
        assert "main is broken" in read("/")


def test_try_records_replays_and_serves_without_writing_to_github(recent_github, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    options = ["--api-url", recent_github.url, "--output", tmp_path / "recording"]
    environment = {"GITHUB_TOKEN": recent_github.token, "TMPDIR": str(scratch)}
    with serving("try", "acme/widgets", *options, stop=signal.SIGTERM, **environment) as read:
        assert "main is broken" in read("/")
        assert "test_rounding" in read(f"{PAGES}/slack")
        assert "Scorecard: 1 incident" in read.printed
    assert recent_github.writes == []
    assert list(scratch.iterdir()) == []


def test_try_says_when_there_is_nothing_to_replay(recent_github, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", recent_github.token)
    options = ["--api-url", recent_github.url, "--output", tmp_path / "recording"]
    result = whyred("try", "acme/widgets", "--branch", "other", *options)
    assert (result.exit_code, "on other has no workflow runs in the last 7 days" in result.stderr) == (
        1,
        True,
    )


def test_try_refuses_a_bad_configuration_before_it_asks_github(recent_github, tmp_path):
    (tmp_path / "whyred.toml").write_text("treshold = 3")
    options = ["--api-url", recent_github.url, "--output", tmp_path / "recording"]
    result = whyred("try", "acme/widgets", "--config", tmp_path / "whyred.toml", *options)
    assert (result.exit_code, "treshold" in result.stderr) == (2, True)
    assert not recent_github.requests


def test_the_demo_serves_its_dashboard_and_slack_messages_and_carries_out_a_form():
    with serving("demo", "--serve") as read:
        first = read("/")
        slack = first.partition('/slack"')[0].rpartition('"')[2] + "/slack"
        assert "as it was first posted" in read(slack)
        incident, token = re.search(r'action="([^"]+)/ack[^>]*>\s*<input[^>]*value="([^"]+)"', first).groups()
        read(f"{incident}/close", {"csrf": token})
        deadline = time.monotonic() + 60
        while "Closed by" not in read(slack) and time.monotonic() < deadline:
            time.sleep(0.5)
        assert "Closed by" in read(incident)


def test_a_link_for_a_server_that_is_already_running(site):
    result = whyred(
        "dashboard", "--state", site.services.folder, "--url", "https://ci.example.com/", "--no-browser"
    )
    assert result.stdout.startswith("https://ci.example.com/sign-in?ticket=")
    assert Caller(site.services).get(result.stdout.strip()).status == 303


@pytest.mark.parametrize(
    ("configured", "expected"), [(None, "https://stack.example.com"), ("https://ci.example.com",) * 2]
)
def test_a_stacks_link_is_printed_and_opened(blank, monkeypatch, configured, expected):
    stack = SimpleNamespace(config=Config(dashboard_url=configured), secrets=blank.secrets, clock=blank.clock)
    opened = []
    monkeypatch.setattr(dashboard, "open_target", lambda *_: stack)
    monkeypatch.setattr(dashboard, "stack_outputs", lambda _: {"DashboardUrl": "https://stack.example.com/"})
    monkeypatch.setattr(browse.webbrowser, "open", opened.append)
    monkeypatch.setenv("DISPLAY", ":0")
    link = whyred("dashboard", "--stack", "ci").stdout.strip()
    assert (link.partition("/sign-in")[0], opened) == (expected, [link])
    assert Caller(blank).get(link).status == 303


def test_a_token_can_be_made_to_act_and_to_expire(own_site):
    state = ["--state", own_site.services.folder]
    token = whyred(
        "dashboard", "token", "create", "bot", "--can-act", "--expires", "1h", *state
    ).stdout.strip()
    caller, address = Caller(own_site.services, token), f"{API}/incidents/{own_site.broken.id}/ack"
    assert caller.send("POST", address).status == 200
    assert "valid until" in whyred("dashboard", "token", "list", *state).stdout
    own_site.services.clock.advance(hours=1)
    assert caller.send("POST", address).status == 401


def test_a_token_from_creation_to_revocation(site):
    state = ["--state", site.services.folder]
    runner = Caller(
        site.services,
        whyred("dashboard", "token", "create", "runner", "--quarantine-only", *state).stdout.strip(),
    )
    assert [runner.get(f"{API}/{route}").status for route in ("quarantine", "status")] == [200, 403]
    listed = json.loads(whyred("dashboard", *state, "token", "list", "--json").stdout)
    (entry,) = [token for token in listed if token["name"] == "runner"]
    assert (entry["scope"], "digest" in entry) == ("quarantine", False)
    assert "runner" in whyred("dashboard", "token", "list", *state).stdout
    assert whyred("dashboard", "token", "revoke", "runner", *state).exit_code == 0
    assert runner.get(f"{API}/quarantine").status == 401
    again = whyred("dashboard", "token", "revoke", "runner", *state)
    assert (again.exit_code, "no token is named 'runner'" in again.stderr) == (1, True)
