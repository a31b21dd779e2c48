import pytest

from tests.support.history import START
from tests.support.notify import blaming, incident, view
from whyred.adapters.channels import open_feed
from whyred.config.alerts import AlertSettings
from whyred.errors import TryLater
from whyred.model.result import Cause
from whyred.ports.channel import ChannelRefused, FeedEvent, IncidentChange
from whyred_cli.standins.pagerduty import EVENTS_PER_MINUTE, PagerDutyStandIn

NAME = "pagerduty:on-call"


@pytest.fixture
def pagerduty():
    with PagerDutyStandIn(lambda: START) as standin:
        yield standin


def connected(pagerduty, key=None):
    url, right_key = pagerduty.connect(NAME)
    return open_feed(NAME, AlertSettings(urls={NAME: url}), {NAME: key or right_key})


def opened(subject=None):
    return FeedEvent("id", 1, IncidentChange.OPENED, view(subject))


def test_a_page_says_what_broke_and_who_may_have_done_it(pagerduty):
    connected(pagerduty).send(opened(incident(investigation=blaming())))
    (page,) = pagerduty.pages
    assert (
        page["payload"]["summary"] == "acme/widgets main: test_rounding fails: AssertionError: 9.99 != 10.0"
    )
    assert page["payload"]["custom_details"]["blame"] == "Suspect: 04abcde Tidy up by dev-1"


def test_huge_texts_are_cut_to_what_pagerduty_takes(pagerduty):
    huge = incident(
        branch="b" * 5000, cause=Cause(line="x " * 400_000), jobs=("j" * 900,) * 3000, affected=()
    )
    connected(pagerduty).send(opened(huge))
    assert len(pagerduty.pages) == 1


def test_the_check_pages_nobody(pagerduty):
    connected(pagerduty).check()
    assert (len(pagerduty.writes), pagerduty.pages) == (1, [])


@pytest.mark.parametrize(("key", "complaint"), [("short", "32 characters"), ("0" * 32, "answered 400")])
def test_a_wrong_key_is_refused_without_being_shown(pagerduty, key, complaint):
    with pytest.raises(ChannelRefused, match=complaint) as refusal:
        connected(pagerduty, key).check()
    assert key not in str(refusal.value)


def test_the_rate_limit_only_delays(pagerduty):
    feed = connected(pagerduty)
    for _ in range(EVENTS_PER_MINUTE):
        feed.send(opened())
    with pytest.raises(TryLater):
        feed.send(opened())
    assert len(pagerduty.pages) == 1


def test_a_misspelt_kind_is_named():
    with pytest.raises(ChannelRefused, match="use pagerduty or webhook"):
        open_feed("pagerdty:on-call", AlertSettings(), {})
