import json
import re
from pathlib import Path

import pytest

from tests.support.history import START
from tests.support.notify import blaming, incident, view
from whyred.adapters.channels import open_feed
from whyred.config.alerts import AlertSettings
from whyred.errors import TryLater
from whyred.ports.channel import ChannelRefused, FeedEvent, IncidentChange
from whyred_cli.standins.server import StandInResponse
from whyred_cli.standins.webhook import WebhookStandIn

NAME = "webhook:audit"
MANUAL = (Path(__file__).parents[3] / "docs/paging.md").read_text()


@pytest.fixture
def receiver():
    with WebhookStandIn(lambda: START) as standin:
        yield standin


def connected(receiver, secret=None):
    url, right_secret = receiver.connect(NAME)
    return open_feed(NAME, AlertSettings(urls={NAME: url}), {NAME: secret or right_secret})


def test_the_manual_shows_every_field_and_event(receiver):
    connected(receiver).send(
        FeedEvent("id", 1, IncidentChange.OPENED, view(incident(investigation=blaming())))
    )
    (sent,) = receiver.events
    shown = json.loads(re.search(r"```json\n(.*?)```", MANUAL, re.DOTALL)[1])
    for part in (
        lambda body: body,
        lambda body: body["incident"],
        lambda body: body["incident"]["suspects"][0],
    ):
        assert list(part(shown)) == list(part(sent))
    assert all(f"`incident.{change}`" in MANUAL for change in IncidentChange)


def test_the_check_is_a_signed_ping(receiver):
    connected(receiver).check()
    assert [write["body"]["event"] for write in receiver.writes] == ["ping"]
    with pytest.raises(ChannelRefused, match="401"):
        connected(receiver, "another-long-secret").check()


@pytest.mark.parametrize(
    ("status", "error"),
    [(302, ChannelRefused), (404, ChannelRefused), (408, TryLater), (429, TryLater), (503, TryLater)],
)
def test_only_passing_troubles_are_tried_again_and_no_redirect_is_followed(
    receiver, monkeypatch, status, error
):
    asked = []

    def answer(request):
        asked.append(request.path)
        return StandInResponse(status, headers={"Location": f"{receiver.url}/elsewhere"})

    monkeypatch.setattr(receiver, "_answer", answer)
    with pytest.raises(error) as raised:
        connected(receiver).check()
    assert len(asked) == 1
    assert receiver.url not in str(raised.value)


def test_it_needs_an_address_and_a_long_secret(receiver):
    with pytest.raises(ChannelRefused, match=r"alerts\.urls"):
        open_feed(NAME, AlertSettings(), {NAME: "x" * 32})
    with pytest.raises(ChannelRefused, match="shorter than"):
        connected(receiver, "short")
