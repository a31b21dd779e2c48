from datetime import timedelta

import pytest

from tests.support.history import START
from whyred.adapters.slack.client import Slack, SlackRefused, post_to_webhook
from whyred.errors import TryLater
from whyred_cli.host.services import SettableClock
from whyred_cli.standins.faults import Kind
from whyred_cli.standins.slack import SlackStandIn

BLOCKS = [{"type": "section", "text": {"type": "mrkdwn", "text": "naïve 日本語"}}]


@pytest.fixture
def server():
    channels = [*(f"#team-{n}" for n in range(250)), "#ci"]
    with SlackStandIn(SettableClock(START), channels, rate_limits=False) as stand_in:
        yield stand_in


@pytest.fixture
def slack(server):
    return Slack(server.token, server.url)


def test_a_message_is_posted_edited_and_replied_to(server, slack):
    posted = slack.post("#ci", "red", BLOCKS, marker="incident-1")
    assert server.writes == [
        {
            "at": "2026-03-02T09:00:00Z",
            "method": "chat.postMessage",
            "body": {
                "channel": "#ci",
                "text": "red",
                "blocks": BLOCKS,
                "metadata": {"event_type": "whyred_message", "event_payload": {"marker": "incident-1"}},
                "unfurl_links": False,
                "unfurl_media": False,
            },
        }
    ]
    slack.update(posted, "green", [])
    slack.post(posted.channel, "again", [], thread_ts=posted.ts, broadcast=True)
    (message,) = server.messages
    assert (message["text"], message["blocks"], message["edits"]) == ("green", [], 1)
    assert [(reply["text"], reply["reply_broadcast"]) for reply in message["replies"]] == [("again", True)]


def test_another_process_finds_a_marker_by_channel_name_across_pages(server, slack):
    posted = slack.post("#ci", "red", [], marker="wanted")
    for number in range(210):
        slack.post("#ci", "chatter", [], marker=f"other-{number}")
    fresh = Slack(server.token, server.url)
    assert fresh.find("#CI", "wanted", oldest=START) == posted
    assert fresh.find("#ci", "wanted", oldest=START + timedelta(seconds=1)) is None
    assert fresh.find("#missing", "wanted", oldest=START) is None


def test_a_reply_is_found_in_its_thread_only(slack):
    parent = slack.post("#ci", "red", [], marker="parent")
    reply = slack.post("#ci", "fixed", [], thread_ts=parent.ts, marker="reply")
    assert slack.find("#ci", "reply", oldest=START, thread_ts=parent.ts) == reply
    assert slack.find("#ci", "reply", oldest=START) is None
    assert slack.find("#ci", "parent", oldest=START, thread_ts=parent.ts) is None


@pytest.mark.parametrize("kind", list(Kind))
def test_after_any_fault_the_marker_tells_whether_the_post_got_through(server, slack, kind):
    server.faults.fail_next(kind)
    with pytest.raises(TryLater):
        slack.post("#ci", "red", [], marker="once")
    got_through = kind in (Kind.DROP, Kind.ERROR_AFTER_WRITE)
    assert len(server.messages) == got_through
    assert (slack.find("#ci", "once", oldest=START) is not None) == got_through


@pytest.mark.parametrize("kind", list(Kind))
def test_a_fault_while_reading_is_transient(server, slack, kind):
    server.faults.fail_next(kind)
    with pytest.raises(TryLater):
        slack.find("#ci", "once", oldest=START)


@pytest.mark.parametrize(("error", "raised"), [("is_archived", SlackRefused), ("internal_error", TryLater)])
def test_errors_are_permanent_or_transient(server, slack, error, raised):
    server.refusals["#ci"] = error
    with pytest.raises(raised, match=error):
        slack.post("#ci", "red", [])


def test_the_token_and_a_channel_can_be_checked(server, slack):
    assert "chat:write" in slack.check_auth()["scopes"]
    assert slack.channel_info("#ci")["name"] == "ci"
    with pytest.raises(SlackRefused, match="channel_not_found"):
        slack.channel_info("#missing")
    with pytest.raises(SlackRefused, match="invalid_auth"):
        Slack("wrong", server.url).check_auth()


def test_a_webhook_posts_and_its_errors_keep_the_address_secret(server):
    post_to_webhook(server.webhook_url, "red", BLOCKS)
    assert [message["blocks"] for message in server.messages] == [BLOCKS]
    with pytest.raises(SlackRefused, match="no_service") as refused:
        post_to_webhook(server.webhook_url + "x", "red", [])
    assert "/services/" not in str(refused.value)
    server.faults.rate_limit(START + timedelta(seconds=30))
    with pytest.raises(TryLater) as limited:
        post_to_webhook(server.webhook_url, "red", [])
    assert limited.value.seconds == 30
