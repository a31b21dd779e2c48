import base64
import hmac
import json
from copy import deepcopy
from random import Random
from urllib.parse import urlencode

import pytest

from tests.support.history import CI, START, History, Result
from tests.support.pipeline import take_messages
from whyred.errors import TryLater
from whyred.pipeline.download import DownloadMessage as Incoming
from whyred.ports.storage import QueueName, SecretName
from whyred_cli.host.services import EmbeddedServices, SettableClock
from whyred_functions.intake.handler import handler
from whyred_functions.runtime.services import use_services

SECRET = "It's a Secret to Everybody"


@pytest.fixture
def services(tmp_path):
    services = EmbeddedServices(tmp_path, SettableClock(START), durable=False)
    services.secrets[SecretName.WEBHOOK] = {"current": SECRET}
    use_services(services)
    yield services
    use_services(None)
    services.close()


@pytest.fixture(scope="module")
def payloads():
    history = History()
    history.push()
    history.run(CI, {"test": Result()})
    history.issue(5, title="DISABLED test_total")
    return {delivery["event"]: delivery["payload"] for delivery in history.deliveries}


def send(event, payload, *, secret=SECRET, encoded=False, **headers):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    signed = {"X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()}
    headers = {"X-GitHub-Event": event, "X-GitHub-Delivery": "guid-1", **signed, **headers}
    request = {
        "headers": {name: value for name, value in headers.items() if value is not None},
        "body": (base64.b64encode(body) if encoded else body).decode(),
        "isBase64Encoded": encoded,
    }
    answer = handler(request, None)
    return answer["statusCode"], answer["body"]


def queued(services):
    return take_messages(services, QueueName.DOWNLOAD, Incoming)


@pytest.mark.parametrize("event", ["push", "workflow_job", "workflow_run", "issues"])
@pytest.mark.parametrize("encoded", [False, True])
def test_json_and_forms_queue_the_same_message(services, payloads, event, encoded):
    form = urlencode({"payload": json.dumps(payloads[event])}).encode()
    assert [send(event, body, encoded=encoded)[0] for body in (payloads[event], form)] == [202, 202]
    first, second = queued(services)
    assert first == second
    assert (first.correlation_id, first.repository.name) == ("guid-1", "acme/widgets")


def test_githubs_own_test_vector_passes_the_signature_check(services):
    digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    status, body = send("ping", b"Hello, World!", **{"X-Hub-Signature-256": f"sha256={digest}"})
    assert (status, "neither JSON" in body) == (400, True)


@pytest.mark.parametrize(
    ("signature", "cause"),
    [(None, "missing"), ("sha256=00", "does not match"), ("sha256=é", "does not match")],
)
def test_a_wrong_or_missing_signature_gets_401(services, payloads, signature, cause):
    status, body = send("push", payloads["push"], **{"X-Hub-Signature-256": signature})
    assert (status, cause in body, queued(services)) == (401, True, [])


@pytest.mark.parametrize("secret", [{}, {"current": ""}])
def test_no_secret_is_an_error_not_an_open_door(services, payloads, secret):
    services.secrets[SecretName.WEBHOOK] = secret
    status, body = send("push", payloads["push"], secret="")
    assert (status, "no webhook secret" in body, queued(services)) == (500, True, [])


def test_the_previous_secret_works_during_a_rotation(services, payloads):
    services.secrets[SecretName.WEBHOOK] = {"current": "new", "previous": SECRET}
    assert [send("push", payloads["push"], secret=key)[0] for key in ("new", SECRET, "old")] == [
        202,
        202,
        401,
    ]


@pytest.mark.parametrize(
    ("event", "body", "cause"),
    [
        ("push", b"[1]", "not an object"),
        ("push", b"[" * 100_000, "neither JSON"),
        ("push", b"payload=", "neither JSON"),
        ("push", b"{}", "`repository`"),
        ("workflow_job", b'{"workflow_job": {}}', "`action`"),
        ("", b"{}", "X-GitHub-Event"),
    ],
)
def test_a_malformed_body_gets_400_with_the_cause(services, event, body, cause):
    status, answer = send(event, body)
    assert (status, cause in answer) == (400, True)


def test_a_malformed_field_is_named(services, payloads):
    payload = deepcopy(payloads["workflow_job"])
    payload["workflow_job"]["run_id"] = "soon"
    status, answer = send("workflow_job", payload)
    assert (status, "run_id" in answer) == (400, True)


def test_what_needs_no_work_is_acknowledged_and_dropped(services, payloads):
    answers = [
        send("ping", {"zen": "Keep it simple."}),
        send("star", {"action": "created"}),
        send("workflow_job", payloads["workflow_job"] | {"action": "queued"}),
        send("push", payloads["push"] | {"ref": "refs/tags/v1"}),
        send("push", payloads["push"] | {"deleted": True}),
        send("issues", payloads["issues"] | {"issue": payloads["issues"]["issue"] | {"title": "A bug"}}),
    ]
    assert ({status for status, _ in answers}, queued(services)) == ({200}, [])


def test_an_issue_that_lost_its_title_is_still_queued(services, payloads):
    issue = payloads["issues"]["issue"] | {"title": "A bug"}
    send(
        "issues", payloads["issues"] | {"issue": issue, "changes": {"title": {"from": "DISABLED test_total"}}}
    )
    assert [message.issue.title for message in queued(services)] == ["A bug"]


def test_it_does_not_answer_2xx_unless_the_message_is_queued(services, payloads, monkeypatch):
    def unavailable(*_, **__):
        raise TryLater("SQS is unavailable")

    monkeypatch.setattr(services.queue, "send", unavailable)
    assert send("push", payloads["push"])[0] == 503


def test_credentials_in_commit_messages_never_reach_the_queue(services, payloads):
    token, payload = "ghp_" + "a1B2" * 9, deepcopy(payloads["push"])
    payload["commits"][0]["message"] = f"Use {token} \x1b[31mfor now\n\n{token}"
    send("push", payload)
    assert queued(services)[0].commits[0].title == "Use [redacted] for now"


def test_times_are_kept_in_utc(services, payloads):
    payload = deepcopy(payloads["workflow_job"])
    payload["workflow_job"]["completed_at"] = "2026-03-02T14:40:00+05:30"
    send("workflow_job", payload)
    assert queued(services)[0].job.completed_at.isoformat() == "2026-03-02T09:10:00+00:00"


def test_a_huge_push_leaves_its_commits_to_be_fetched(services, payloads):
    send("push", payloads["push"] | {"commits": payloads["push"]["commits"] * 2048})
    [message] = queued(services)
    assert (message.before, message.commits) == (None, ())


def test_damaged_payloads_are_queued_or_refused(services, payloads):
    rng, statuses = Random(1), set()
    junk = [
        None,
        7,
        -1,
        1e308,
        10**30,
        "",
        "\ud800",
        "\uffff\0",
        "x" * 100_000,
        [],
        {},
        [[]],
        True,
        "2026-13-45",
    ]
    for _ in range(1500):
        event = rng.choice(sorted(payloads))
        payload = node = deepcopy(payloads[event])
        while True:
            key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not (isinstance(node[key], dict | list) and node[key] and rng.random() < 0.85):
                break
            node = node[key]
        node[key] = rng.choice(junk)
        statuses.add(send(event, payload)[0])
    assert statuses == {200, 202, 400}
    assert queued(services)
