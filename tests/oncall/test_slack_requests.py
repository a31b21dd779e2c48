import hashlib
import hmac
import json
import re
import secrets
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlencode

import pytest

from tests.support.pipeline import take_messages
from whyred.adapters.slack import markup
from whyred.adapters.slack.pages import page_message
from whyred.adapters.slack.requests import answer_later
from whyred.messages.notices import Notice
from whyred.messages.slack_requests import SlackRequested
from whyred.oncall import access
from whyred.oncall.pages.elements import Aside, Entry, Title
from whyred.ports.storage import QueueName, SecretName
from whyred_cli.host.events import url_event
from whyred_cli.host.host import Host
from whyred_cli.standins.slack_blocks import block_faults, total_characters
from whyred_functions.api.handler import handler
from whyred_functions.api.slack_requests import MAX_BODY_BYTES, handle_slack
from whyred_functions.runtime.services import use_services

CURRENT, PREVIOUS, SESSION_KEY = (secrets.token_hex(16) for _ in range(3))
USER = "U012AB3CD"


@pytest.fixture(autouse=True)
def _secrets(services):
    services.secrets[SecretName.API] = {
        "slack_signing_secret": CURRENT,
        "previous_slack_signing_secret": PREVIOUS,
        "session_key": SESSION_KEY,
    }


@pytest.fixture
def responses(services):
    """Stands in for the address that Slack gives for answering a press."""
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        slack = services.config.slack.model_copy(update={"api_url": f"{origin}/api"})
        services.config = services.config.model_copy(update={"slack": slack})
        yield f"{origin}/actions/1", received
        server.shutdown()


def signed(services, body, secret=CURRENT, age=0):
    timestamp = str(int(services.clock().timestamp()) - age)
    digest = hmac.new(secret.encode(), f"v0:{timestamp}:".encode() + body, hashlib.sha256).hexdigest()
    site = {"host": "ci.example", "x-forwarded-proto": "https"}
    return {"x-slack-request-timestamp": timestamp, "x-slack-signature": f"v0={digest}", **site}


def command(text, **more):
    return urlencode({"command": "/whyred", "text": text, "user_id": USER, **more}).encode()


def answer_what_is_queued(services):
    """Plays `notify` for Slack's requests alone. Returns the notices that their actions sent."""
    for request in take_messages(services, QueueName.NOTIFY, SlackRequested):
        answer_later(request, services)
    return take_messages(services, QueueName.NOTIFY, Notice)


def ask(services, text):
    status, answer = handle_slack(signed(services, command(text)), command(text), services)
    assert status == 200
    return json.loads(json.dumps(answer))


def said(answer):
    return json.dumps(answer, ensure_ascii=False).replace("\u2060", "")


def press(services, action_id, value, response_url=None):
    pressed = {"action_id": action_id, "value": value} if value else {"action_id": action_id}
    payload = {
        "type": "block_actions",
        "user": {"id": USER},
        "actions": [pressed],
        "response_url": response_url,
    }
    body = urlencode({"payload": json.dumps(payload)}).encode()
    assert handle_slack(signed(services, body), body, services) == (200, None)
    return answer_what_is_queued(services) if response_url else []


@pytest.mark.parametrize(
    ("secret", "age", "status"),
    [
        (CURRENT, 300, 200),
        (PREVIOUS, 0, 200),
        ("other", 0, 401),
        ("", 0, 401),
        (CURRENT, 301, 401),
        (CURRENT, -301, 401),
    ],
    ids=["current", "previous", "other", "empty", "old", "from the future"],
)
def test_only_a_recent_signature_by_a_known_secret_is_served(services, reader, rounding, secret, age, status):
    body = command(f"ack {rounding.id}")
    assert handle_slack(signed(services, body, secret, age), body, services)[0] == status
    assert (reader.store.handling().get(rounding.id) is not None) == (status == 200)


@pytest.mark.parametrize(
    "changed",
    [{"x-slack-signature": ""}, {"x-slack-signature": "v0=é"}, {"x-slack-request-timestamp": "nan"}],
)
def test_damaged_headers_are_refused(services, changed):
    assert handle_slack(signed(services, command("")) | changed, command(""), services)[0] == 401


def test_a_body_other_than_the_signed_one_or_an_endless_one_is_refused(services):
    assert handle_slack(signed(services, command("a")), command("b"), services)[0] == 401
    assert handle_slack({}, b"x" * (MAX_BODY_BYTES + 1), services)[0] == 413


def test_without_a_secret_nothing_is_served(services):
    services.secrets[SecretName.API] = {"slack_signing_secret": " "}
    status, answer = handle_slack(signed(services, command(""), ""), command(""), services)
    assert (status, "signing secret" in answer["error"]) == (503, True)


@pytest.mark.parametrize(
    "body", [b"", b"%FF", b"payload=%7B", b"payload=[]", b"command=/whyred&user_id=<!here>"]
)
def test_a_signed_request_that_makes_no_sense_is_a_bad_request(services, body):
    assert handle_slack(signed(services, body), body, services)[0] == 400


def test_every_question_is_answered_within_slacks_rules_and_mentions_nobody(services, reader, world):
    hostile = next(each for each in reader.store.incidents().query() if "evil" in each.cause.line)
    expected = {
        "": "is broken: 2 open incidents",
        "STATUS acme/widgets": "is broken",
        "status —branch main": "is broken",
        "incidents ended": "cart_total",
        f"incident {hostile.id[:4]}": "evil.example",
        "job cmd": "2 times in a row",
        f"commit {world.shas['worse'][:7]}": "First seen on this commit",
        f"run {world.run_id('head')}": "failed with 2 causes",
        "pr <https://github.com/acme/widgets/pull/7|#7>": "1 that it does not seem to have caused",
        "flaky": "test_race",
        "flaky race": "passed on a re-run",
        "search &lt;@U0EVIL&gt;": hostile.id,
        f"log {hostile.sample.job_id}": "evil.example",
        "summary 7d": "Nightly last ran",
        "help": "/whyred snooze ID",
        "stauts": "Try /whyred status",
        "job e2e": "e2e (windows)",
        "job &lt;!channel&gt; nothing": "No job matches",
        "incident": "ID is missing. Write /whyred incident ID",
        "incidents --open": hostile.id,
        "summary --since 7d": "Nightly last ran",
        "trends --days 2": "Time to green",
        "scorecard": "Time to alert",
        "status --check": "has no option --check",
        "job cmd --limit": "needs a value",
    }
    for text, words in expected.items():
        answer = ask(services, text)
        assert words in said(answer), text
        assert list(block_faults(answer["blocks"])) == [], text
        assert re.findall(r"<[@#]|<!(?!date\^)|<https://evil|\\u001b", said(answer)) == [], text
        assert answer["response_type"] == "ephemeral"


def test_an_answer_is_shared_on_request_but_never_an_error_or_a_sign_in_link(services):
    kinds = [ask(services, f"{text} --share")["response_type"] for text in ("status", "job zzz", "dashboard")]
    assert kinds == ["in_channel", "ephemeral", "ephemeral"]


def test_the_dashboard_link_signs_the_asker_in(services):
    (ticket,) = re.findall(
        r"<https://ci\.example/sign-in\?ticket=([^|]+)\|", said(ask(services, "dashboard"))
    )
    assert access.user_of_ticket(ticket, SESSION_KEY, services.clock()) == f"<@{USER}>"


def test_commands_act_in_the_askers_name_and_a_note_keeps_the_options_it_quotes(services, reader, rounding):
    for text in ("take {}", "snooze {} 2 days", "note {} try git log --since monday &amp; see"):
        ask(services, text.format(rounding.id))
    handling = reader.store.handling().get(rounding.id)
    assert (handling.taken_by, (handling.snoozed_until - services.clock()).days) == (f"<@{USER}>", 2)
    assert handling.notes[0].text == "try git log --since monday & see"
    assert f"Taken by <@{USER}>" in said(ask(services, "status"))


def test_the_buttons_under_an_answer_do_what_they_say(services, reader, rounding, responses):
    url, received = responses
    (row,) = (
        block for block in ask(services, f"incident {rounding.id}")["blocks"] if block["type"] == "actions"
    )
    buttons = {button["action_id"]: button["value"] for button in row["elements"]}
    pressed = ("take", "snooze", "rerun", "confirm", "clear", "flaky", "quarantine", "close")
    notices = [notice for name in pressed for notice in press(services, name, buttons[name], url)]
    handling = reader.store.handling().get(rounding.id)
    assert {handling.taken_by, handling.snoozed_by, handling.closed_by} == {f"<@{USER}>"}
    assert [each.culprit and each.culprit.sha for each in handling.corrections] == [
        rounding.first_bad.sha,
        None,
    ]
    assert reader.store.flake_rulings().get(rounding.cause.test).current.by == f"<@{USER}>"
    assert [notice.by for notice in notices if notice.kind == "rerun_requested"] == [f"<@{USER}>"]
    assert len(received) == len(pressed)
    assert [each["text"].split()[0] for each in received[:3]] == ["Taken", "Snoozed", "Asked"]
    assert {(each["response_type"], each["replace_original"]) for each in received} == {("ephemeral", False)}


def test_a_press_that_cannot_be_done_tells_the_presser_why(services, rounding, responses):
    url, received = responses
    press(services, "close", f"acme/widget {rounding.id}", url)
    assert "nothing from acme/widget" in received[0]["text"]


def test_a_press_is_confirmed_only_to_slack(services, reader, rounding, responses):
    url, received = responses
    services.config = services.config.model_copy(update={"slack": type(services.config.slack)()})
    press(services, "take", f"acme/widgets {rounding.id}", url)
    assert (received, reader.store.handling().get(rounding.id).taken_by) == ([], f"<@{USER}>")


def test_a_button_that_only_opens_an_address_is_acknowledged(services):
    assert press(services, "x7Yq", None) == []


def test_a_page_too_long_for_slack_keeps_its_title_buttons_and_freshness():
    entries = [Entry(["&" * 400], [["😀" * 400]] * 3)] * 80
    buttons = markup.actions([markup.button("Take it", "take", "value")])
    blocks = list(page_message([Title(["Broken"]), *entries, Aside(["As of now"])], after=[buttons]).blocks)
    assert (list(block_faults(blocks)), total_characters(blocks) < 13_000) == ([], True)
    assert ("Broken" in said(blocks[0]), blocks[-2], "As of now" in said(blocks[-1])) == (True, buttons, True)


def test_acknowledging_loads_no_question_and_no_client_of_github():
    script = "import sys; from whyred_functions.api import handler, slack_requests; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"whyred.oncall", "whyred.config", "whyred.adapters.github.client", "jinja2"}.isdisjoint(loaded)


def test_a_command_is_acknowledged_without_reading_the_table_and_answered_by_notify(
    services, responses, monkeypatch
):
    url, received = responses
    take_messages(services, QueueName.NOTIFY, Notice)
    body = command("status --share", response_url=url)
    with monkeypatch.context() as patch:
        patch.setattr(services, "table", None)
        assert handle_slack(signed(services, body), body, services) == (200, None)
    try:
        Host(services).drain([QueueName.NOTIFY])
    finally:
        use_services(None)
    assert [(each["response_type"], "is broken" in each["text"]) for each in received] == [
        ("in_channel", True)
    ]


def test_a_request_that_arrives_twice_is_carried_out_once(services, reader, rounding, responses):
    url, received = responses
    for text in (f"assign {rounding.id} ana", f"blame {rounding.id} --nobody"):
        ask(services, text)
    take_messages(services, QueueName.NOTIFY, Notice)
    body = command(f"undo {rounding.id}", response_url=url)
    for _ in range(2):
        handle_slack(signed(services, body), body, services)
    answer_what_is_queued(services)
    assert [each.in_force for each in reader.store.handling().get(rounding.id).corrections] == [True, False]
    assert len(received) == 1


@pytest.mark.parametrize(("name", "stored"), [("ana", "ana"), ("<@U99ZZ|bo>", "<@U99ZZ|bo>")])
def test_taking_it_by_another_name_assigns_it_and_records_who_did(services, reader, rounding, name, stored):
    assert "Assigned to" in said(ask(services, f"ack {rounding.id} --by {name}"))
    handling = reader.store.handling().get(rounding.id)
    assert (handling.taken_by, handling.corrections[0].by) == (stored, f"<@{USER}>")


def test_a_slack_user_is_a_mention_in_slack_and_has_a_name_elsewhere(services, own_world, rounding):
    body = command(f"ack {rounding.id}", user_name="ana<!here>")
    assert f"Taken by <@{USER}>." in said(handle_slack(signed(services, body), body, services)[1])
    assert "Taken by anahere" in own_world.ask("status").stdout


def test_no_other_action_can_be_done_in_another_name(services, reader, rounding):
    assert "in your own name" in said(ask(services, f"snooze {rounding.id} --by ana"))
    assert reader.store.handling().get(rounding.id) is None


def test_the_api_function_hands_slacks_requests_on(services):
    body = command("status")
    headers = signed(services, body) | {"content-type": "application/x-www-form-urlencoded"}
    use_services(services)
    try:
        answer = handler(url_event("POST", "/slack", headers.items(), body), None)
    finally:
        use_services(None)
    assert (answer["statusCode"], "is broken" in json.loads(answer["body"])["text"]) == (200, True)
