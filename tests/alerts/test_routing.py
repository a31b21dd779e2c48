from datetime import timedelta
from typing import get_args

import pytest

from tests.support.notify import blaming, incident, point, view
from whyred.alerts.escalation import Escalated, EscalationClock, escalate, running_clock
from whyred.alerts.routing import awaits_owners, destinations
from whyred.alerts.silence import Silence
from whyred.config import parse_config
from whyred.config.alerts import KindName
from whyred.errors import BadInput
from whyred.model.blame import Investigation
from whyred.model.handling import Handling
from whyred.model.incident import IncidentKind

CONFIG = parse_config("""
[slack]
channel = "#ci"
routes = [{ channel = "#release", branches = ["release/*"] }]
[alerts]
routes = [
  { to = ["#payments", "PagerDuty:Payments"], owners = ["@Acme/payments"] },
  { to = ["#web"], paths = ["/web", "*.css"] },
  { to = ["webhook:audit"], kinds = ["runner"] },
]
escalations = [
  { after_minutes = 10, mention = ["S111"] },
  { after_minutes = 40, to = ["pagerduty:everyone"], branches = ["main"] },
]
""")
OPENED = point(5).at


def routed(posted_in=(), found=None, **fields):
    return destinations(incident(investigation=blaming(**found or {}), **fields), CONFIG, OPENED, posted_in)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ({}, ["#ci"]),
        ({"owners": ("@acme/Payments",)}, ["#payments", "pagerduty:payments"]),
        ({"file": "web/src/cart.ts"}, ["#web"]),
        ({"file": "docs/site.css"}, ["#web"]),
        ({"file": "website/index.ts"}, ["#ci"]),
        ({"file": "web/pay.ts", "owners": ("@acme/payments",)}, ["#payments", "pagerduty:payments", "#web"]),
    ],
)
def test_every_matching_route_applies_and_the_default_channel_takes_the_rest(found, expected):
    assert routed(found=found) == expected


def test_a_feed_does_not_take_the_place_of_the_default_channel():
    assert routed(kind="runner") == ["#ci", "webhook:audit"]


def test_a_route_under_slack_applies_beside_the_others():
    assert routed(branch="release/2", found={"file": "web/a.ts"}) == ["#release", "#web"]


def test_a_posted_incident_gains_its_owners_channel_but_no_second_default():
    assert routed(["#ci"], {"file": "web/a.ts"}) == ["#web"]
    assert routed(["#web"]) == []


def test_the_default_channel_waits_a_minute_for_the_owners_and_no_longer():
    new = incident(investigation=Investigation(subject="", pending=True))
    assert destinations(new, CONFIG, OPENED + timedelta(seconds=59)) == []
    assert destinations(new, CONFIG, OPENED + timedelta(seconds=60)) == ["#ci"]
    assert not awaits_owners(new, parse_config('slack.channel = "#ci"'), OPENED)


def escalated(minutes, subject=None, **fields):
    report = view(subject, **fields)
    return escalate(
        CONFIG.alerts.escalations, EscalationClock(since=report.now - timedelta(minutes=minutes)), report
    )


def test_escalations_come_step_by_step():
    now = view().now
    assert escalated(9) == Escalated(next_at=now + timedelta(minutes=1))
    assert escalated(10) == Escalated(mentions=("S111",), next_at=now + timedelta(minutes=30))
    assert escalated(40) == Escalated(("pagerduty:everyone",), ("S111",))
    assert escalated(40, incident(branch="next")) == Escalated(mentions=("S111",))


def test_nothing_escalates_that_is_taken_snoozed_or_over():
    assert escalated(99, handling=Handling(taken_by="ana")) is Silence.TAKEN
    assert escalated(99, handling=Handling(snoozed_until=point(9).at)) is Silence.SNOOZED
    assert escalated(99, incident(ending="fixed")) is Silence.OVER


def test_only_a_relapse_restarts_the_clock():
    clock, later = EscalationClock(since=OPENED), point(9).at
    assert running_clock(clock, incident(failures=9), later) == clock
    assert running_clock(clock, incident(relapses=1), later).since == later


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('routes = [{ to = ["pagerduty:on call"] }]', "pagerduty:on-call"),
        ("routes = [{ to = [] }]", "to"),
        ("escalations = [{ after_minutes = 5 }]", "needs `to` or `mention`"),
        ('urls = { audit = "https://example.com" }', "a kind"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(text, complaint):
    with pytest.raises(BadInput, match=complaint):
        parse_config(f"[alerts]\n{text}")


def test_a_route_can_name_every_kind_of_incident():
    assert set(get_args(KindName)) == set(IncidentKind)
