import hmac
import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from http.client import HTTPConnection
from pathlib import Path
from queue import SimpleQueue
from urllib.parse import urlsplit

import pytest

from tests.support.failures import pytest_assertion
from tests.support.history import History, Result, failed
from whyred.clock import system_clock
from whyred.errors import BadInput
from whyred.model.run import Scope
from whyred.oncall.access import sign_in_link
from whyred.pipeline.workspace import Workspace
from whyred.ports.storage import QueueName, SecretName
from whyred.store.partitions import served_repositories
from whyred_cli.host.daemon import ThreadedHost
from whyred_cli.host.environment import secrets_from
from whyred_cli.host.http import serve_dashboard, serve_webhooks_and_dashboard
from whyred_cli.host.services import EmbeddedServices, SettableClock
from whyred_cli.host.state import open_state, session_key_of
from whyred_cli.recording import Recording
from whyred_cli.standins.github import GitHubStandIn
from whyred_cli.standins.slack import SlackStandIn

ENOUGH = {"WHYRED_WEBHOOK_SECRET": "secret", "GITHUB_TOKEN": "token"}


class StallingGitHub(GitHubStandIn):
    """Answers no download until it is released."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.stalled, self.released = threading.Event(), threading.Event()

    def respond(self, request):
        if request.path.endswith("/logs"):
            self.stalled.set()
            self.released.wait(60)
        return super().respond(request)


def ask(url, method="GET", body=None, headers=None):
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc, timeout=30)) as connection:
        connection.request(method, url.removeprefix(f"http://{parts.netloc}"), body, headers or {})
        response = connection.getresponse()
        response.body = response.read()
        return response


def post(url, delivery, secret="secret"):
    body = json.dumps(delivery.payload).encode()
    signature = "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex()
    return ask(url, "POST", body, {"X-GitHub-Event": delivery.event, "X-Hub-Signature-256": signature}).status


def settle_now(state):
    """Spares the test the half minute for which `track` gathers results."""
    with closing(open_state(state)) as services:
        for served in served_repositories(services.table, services.clock).query():
            Workspace(services, served.repository, "test").request_review(Scope(kind="branch", name="main"))


@contextmanager
def serving(folder, environment):
    command = [sys.executable, "-m", "whyred_cli", "serve", "--state", "state", "--port", "0"]
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


def test_no_accepted_webhook_is_lost_when_the_process_is_killed(tmp_path, whyred):
    history = History(start=system_clock() - timedelta(minutes=9))
    history.step({"test": Result(minutes=1)}, minutes=2)
    history.step({"test": failed(pytest_assertion("cart", "test_total"), minutes=1)}, times=2, minutes=2)
    recording = Recording.open(history.write(tmp_path / "recording"))
    with StallingGitHub(recording, system_clock) as github, SlackStandIn(system_clock) as slack:
        (tmp_path / "whyred.toml").write_text(
            f"""
            repositories = [{{name = "acme/*"}}]
            slack = {{channel = "#ci", api_url = "{slack.url}"}}
            github.api_url = "{github.url}"
            limits.reconcile_share = 0.000001  # or it would find what was lost
            """
        )
        environment = ENOUGH | {"GITHUB_TOKEN": github.token, "SLACK_BOT_TOKEN": slack.token}
        with serving(tmp_path, environment) as (_, url):
            assert url.startswith("http://127.0.0.1:")
            assert {post(url, delivery) for delivery in recording.deliveries} == {202}
            assert github.stalled.wait(30)
            assert post(url, recording.deliveries[0]) == 202  # while a download hangs
        github.released.set()
        assert slack.messages == []
        with serving(tmp_path, environment) as (process, _):
            deadline = time.monotonic() + 90
            while not slack.messages and time.monotonic() < deadline:
                settle_now(tmp_path / "state")
                time.sleep(0.3)
            [incident] = whyred("status", "--json", "--state", tmp_path / "state")["incidents"]
            process.terminate()
            assert process.wait(30) == 0
        assert ["cart mismatch" in json.dumps(each) for each in (*slack.messages, incident)] == [True, True]
    assert (tmp_path / "state/session.key").stat().st_mode & 0o777 == 0o600


def test_a_fine_grained_token_is_warned_of_at_the_start(tmp_path, capfd):
    with GitHubStandIn(Recording(tmp_path, [], {}, frozenset()), system_clock) as github:
        config = f'repositories = [{{name = "acme/*"}}]\ngithub.api_url = "{github.url}"'
        (tmp_path / "whyred.toml").write_text(config)
        with serving(tmp_path, ENOUGH | {"GITHUB_TOKEN": "github_pat_made_up"}) as (process, _):
            process.terminate()
            process.wait(30)
    assert "cannot read annotations" in capfd.readouterr().err


@pytest.fixture
def services(tmp_path):
    with closing(EmbeddedServices(tmp_path, system_clock, durable=False)) as services:
        services.secrets[SecretName.WEBHOOK] = {"current": "secret"}
        services.secrets[SecretName.API] = {"session_key": session_key_of(tmp_path)}
        yield services


def test_only_the_webhook_path_reaches_intake(services, broken_main):
    delivery = Recording.open(broken_main[0]).deliveries[0]
    with (
        serve_webhooks_and_dashboard(services, 0, "127.0.0.1") as server,
        serve_dashboard(services) as dashboard,
    ):
        assert post(f"{server.url}/webhook", delivery, secret="wrong") == 401
        assert post(f"{server.url}/", delivery) >= 400
        assert post(f"{dashboard.url}/webhook", delivery) >= 400
        assert services.queue.waiting() == 0
        assert post(f"{server.url}/webhook/?from=github", delivery) == 202
    assert services.queue.waiting() == 1


def test_a_sign_in_link_opens_the_dashboard(services):
    with serve_dashboard(services) as server:
        assert ask(f"{server.url}/").status == 401
        link = sign_in_link(server.url, session_key_of(services.folder), "dev-1", system_clock())
        cookie = ask(link).getheader("set-cookie").partition(";")[0]
        page = ask(f"{server.url}/", headers={"Cookie": f"theme=dark; {cookie}"})
        head = ask(f"{server.url}/", "HEAD", headers={"Cookie": cookie})
    assert (page.status, b"<html" in page.body, head.body) == (200, True, b"")


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/webhook", {"Content-Length": str(26 << 20)}, 413),
        ("/webhook", {"Content-Length": "9" * 50}, 413),
        ("/webhook", {"Content-Length": "-1"}, 400),
    ],
)
def test_a_body_past_the_limit_is_refused_before_it_is_sent(services, path, headers, status):
    with serve_webhooks_and_dashboard(services, 0, "127.0.0.1") as server:
        assert ask(server.url + path, "POST", headers=headers).status == status


def test_the_dashboard_takes_smaller_bodies_than_the_webhook(services):
    with serve_webhooks_and_dashboard(services, 0, "127.0.0.1") as server:
        statuses = [ask(server.url + path, "POST", bytes(2 << 20)).status for path in ("/", "/webhook")]
    assert statuses == [413, 401]


def test_more_slow_clients_than_connections_do_not_shut_the_webhook(services, broken_main):
    delivery = Recording.open(broken_main[0]).deliveries[0]
    with serve_webhooks_and_dashboard(services, 0, "127.0.0.1") as server, ExitStack() as clients:
        for _ in range(300):
            client = clients.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            client.sendall(b"POST /webhook HTTP/1.1\r\nContent-Length: 100\r\n\r\n{")
        assert post(f"{server.url}/webhook", delivery) == 202


def test_a_request_that_trickles_is_cut_at_its_deadline(services, monkeypatch):
    def trickle(client):
        for _ in range(600):
            client.sendall(b"a")
            time.sleep(0.05)

    monkeypatch.setattr("whyred_cli.host.web_server.REQUEST_SECONDS", 0.3)
    with (
        serve_dashboard(services) as server,
        socket.create_connection(("127.0.0.1", server.port)) as client,
        pytest.raises(ConnectionError),
    ):
        trickle(client)


def test_a_slow_download_is_not_handed_to_a_second_worker_and_holds_up_no_other(tmp_path):
    clock = SettableClock(system_clock())
    with closing(EmbeddedServices(tmp_path, clock, durable=False)) as services:
        host = ThreadedHost(services)
        for body in ("slow", "next"):
            services.queue.send(QueueName.DOWNLOAD, body)
        taken = []
        for _ in range(3):
            taken.append([message.body for message in host.receive(QueueName.DOWNLOAD)])
            clock.advance(minutes=10)
    assert taken == [["slow"], ["next"], []]


def test_downloads_that_hang_or_are_tried_again_hold_up_no_new_message(services, monkeypatch):
    monkeypatch.setattr("whyred_cli.host.daemon._SLOW_DOWNLOAD_SECONDS", 0.01)
    host, released, begun = ThreadedHost(services), threading.Event(), SimpleQueue()
    host.run_batch = lambda _, batch: (begun.put(batch[0].body), released.wait(30))
    for _ in range(8):
        services.queue.send(QueueName.DOWNLOAD, "retry")
    services.queue.receive(QueueName.DOWNLOAD, limit=8, hide_for=0)
    for body in (*["hangs"] * 8, "main"):
        services.queue.send(QueueName.DOWNLOAD, body)
    for _ in range(9):
        host.poll(QueueName.DOWNLOAD)
    assert sorted(begun.get(timeout=10) for _ in range(9)) == [*["hangs"] * 8, "main"]
    released.set()


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"WHYRED_WEBHOOK_SECRET": " "}, "WHYRED_WEBHOOK_SECRET"),
        ({"GITHUB_TOKEN": ""}, "GITHUB_TOKEN"),
        ({"WHYRED_GITHUB_APP_ID": "1"}, "needs both"),
        (
            {"WHYRED_GITHUB_APP_ID": "1", "WHYRED_GITHUB_PRIVATE_KEY_FILE": "absent.pem"},
            "cannot read absent.pem",
        ),
        ({"WHYRED_GITHUB_APP_ID": "1", "WHYRED_GITHUB_PRIVATE_KEY_FILE": __file__}, "not a private key"),
    ],
)
def test_missing_or_wrong_secrets_are_named(changes, named):
    with pytest.raises(BadInput, match=named):
        secrets_from(ENOUGH | changes)


def test_an_app_wins_over_a_token(tmp_path, broken_main):
    key = GitHubStandIn(Recording.open(broken_main[0]), system_clock).private_key
    (tmp_path / "key.pem").write_text(key, encoding="utf-16")
    app = {"WHYRED_GITHUB_APP_ID": "7\n", "WHYRED_GITHUB_PRIVATE_KEY_FILE": str(tmp_path / "key.pem")}
    assert secrets_from(ENOUGH | app)[SecretName.GITHUB] == {"app_id": "7", "private_key": key}


def test_it_does_not_start_with_nothing_to_watch_or_on_a_port_in_use(tmp_path, services, whyred, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in ENOUGH.items():
        monkeypatch.setenv(name, value)
    assert "--config" in whyred("serve", "--state", "state", exit_code=2)
    Path("whyred.toml").write_text('repositories = [{name = "*"}]\ngithub.api_url = "http://127.0.0.1:9"')
    with serve_dashboard(services) as other:
        assert "cannot listen" in whyred("serve", "--state", "state", "--port", other.port, exit_code=1)
