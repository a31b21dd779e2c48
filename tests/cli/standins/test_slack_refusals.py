import pytest

from tests.support.history import START
from whyred.adapters.slack.client import Posted, Slack, SlackRefused
from whyred.errors import TryLater
from whyred_cli.host.services import SettableClock
from whyred_cli.standins.slack import SlackStandIn


@pytest.fixture
def server():
    with SlackStandIn(SettableClock(START), ["#ci", "#other"]) as stand_in:
        yield stand_in


@pytest.fixture
def slack(server):
    return Slack(server.token, server.url)


def text(length=1, kind="plain_text"):
    return {"type": kind, "text": "x" * length}


def section(length=1, **more):
    return {"type": "section", "text": text(length, "mrkdwn"), **more}


def buttons(count=1, length=1, **more):
    return [{"type": "actions", "elements": [{"type": "button", "text": text(length), **more}] * count}]


LIMITS = {
    "blocks": (50, lambda n: [section()] * n),
    "section": (3000, lambda n: [section(n)]),
    "fields": (10, lambda n: [{"type": "section", "fields": [text()] * n}]),
    "field": (2000, lambda n: [{"type": "section", "fields": [text(n)]}]),
    "header": (150, lambda n: [{"type": "header", "text": text(n)}]),
    "context": (10, lambda n: [{"type": "context", "elements": [text()] * n}]),
    "buttons": (25, buttons),
    "button text": (75, lambda n: buttons(length=n)),
    "button value": (2000, lambda n: buttons(value="x" * n)),
    "button url": (3000, lambda n: buttons(url="https://".ljust(n, "x"))),
    "action_id": (255, lambda n: buttons(action_id="x" * n)),
    "block_id": (255, lambda n: [section(block_id="x" * n)]),
    "all text": (1000, lambda n: [section(3000)] * 4 + [section(n)]),
}


@pytest.mark.parametrize("name", LIMITS)
def test_each_limit_is_exact(server, slack, name):
    limit, blocks = LIMITS[name]
    slack.post("#ci", "text", blocks(limit))
    with pytest.raises(SlackRefused) as raised:
        slack.post("#ci", "text", blocks(limit + 1))
    assert raised.value.error == ("msg_blocks_too_long" if name == "all text" else "invalid_blocks")
    assert len(server.writes) == 1


@pytest.mark.parametrize(
    "blocks",
    [
        [section(0)],
        [section(colour="red")],
        [section(block_id="same")] * 2,
        buttons(2, action_id="same"),
        buttons(url="/relative"),
        [{"type": "header", "text": text(kind="mrkdwn")}],
        [{"type": "context", "elements": []}],
        [
            {
                "type": "rich_text",
                "elements": [{"type": "rich_text_preformatted", "elements": [text(0, "text")]}],
            }
        ],
        [{"type": "paragraph"}],
        ["text"],
    ],
)
def test_malformed_blocks_are_refused_with_their_place(slack, blocks):
    with pytest.raises(SlackRefused, match=r"invalid_blocks \(blocks"):
        slack.post("#ci", "text", blocks)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda slack, _: slack.post("#missing", "text", []), "channel_not_found"),
        (lambda slack, _: slack.post("#ci", "", []), "no_text"),
        (lambda slack, posted: slack.update(Posted("#ci", posted.ts), "text", []), "channel_not_found"),
        (lambda slack, posted: slack.update(Posted(posted.channel, "1.2"), "text", []), "message_not_found"),
        (lambda slack, posted: slack.update(posted, "x" * 4001, []), "msg_too_long"),
    ],
)
def test_wrong_calls_are_not_ok(slack, call, error):
    with pytest.raises(SlackRefused) as raised:
        call(slack, slack.post("#ci", "text", []))
    assert raised.value.error == error


def test_a_channel_takes_a_burst_and_then_one_post_a_second(server, slack):
    for posts in (5, 1, 1):
        for _ in range(posts):
            slack.post("#ci", "text", [])
        with pytest.raises(TryLater) as raised:
            slack.post("#ci", "text", [])
        assert raised.value.seconds == 1
        slack.post("#other", "text", [])
        server.clock.advance(seconds=1)


def test_edits_are_limited_too(slack):
    posted = slack.post("#ci", "text", [])
    for _ in range(50):
        slack.update(posted, "text", [])
    with pytest.raises(TryLater):
        slack.update(posted, "text", [])


def test_without_a_list_any_channel_exists():
    with SlackStandIn(SettableClock(START)) as server:
        slack = Slack(server.token, server.url)
        assert slack.post("#anything", "a", []).channel == slack.post("anything", "b", []).channel
        assert slack.post("C0123ABC", "c", []).channel == "C0123ABC"
