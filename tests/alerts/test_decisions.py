"""The thread's and the storm's decisions, on plain values."""

from datetime import timedelta

import pytest

from tests.support.notify import affected, fixed, incident, point, view
from whyred.alerts import thread
from whyred.alerts.announcement import first_announcement
from whyred.alerts.silence import Silence
from whyred.alerts.storms import Pace, Storm, place
from whyred.config.schema import Thresholds
from whyred.model.handling import Handling
from whyred.ports.channel import StormLine, Topic

POSTED = first_announcement(incident(), "#ci", point(5).at).changed(posted=True, said=())
SNOOZED = Handling(snoozed_until=point(9).at)


@pytest.mark.parametrize(
    ("report", "minutes", "reason"),
    [
        (view(), None, Silence.NO_REMINDERS),
        (view(fixed()), 5, Silence.OVER),
        (view(handling=Handling(taken_by="ana")), 5, Silence.TAKEN),
        (view(handling=SNOOZED), 5, Silence.SNOOZED),
        (view(incident(affected=affected("fixed", "waiting"))), 5, Silence.MENDING),
    ],
)
def test_it_says_why_there_is_no_reminder(report, minutes, reason):
    assert thread.reminder_time(POSTED, report, minutes) is reason


def test_an_incident_about_a_runner_is_reminded_of_although_no_job_is_tracked():
    (reply,) = thread.news(POSTED, view(incident(kind="runner", affected=())), 5)
    assert (reply.topic, reply.broadcast) == (Topic.REMINDER, True)


def test_it_says_why_an_ending_gets_no_reply():
    withdrawn = view(incident(ending="withdrawn"))
    assert thread.ending_reply(POSTED.changed(ended=True), view(fixed()), can_edit=True) is Silence.SAID
    assert thread.ending_reply(POSTED, view(fixed(), handling=SNOOZED), can_edit=True) is Silence.SNOOZED
    assert thread.ending_reply(POSTED, withdrawn, can_edit=True) is Silence.ONLY_A_CORRECTION
    assert thread.ending_reply(POSTED, withdrawn, can_edit=False).topic is Topic.ENDING


def test_a_later_escalation_mentions_only_those_who_have_not_heard():
    (first,) = thread.news(POSTED, view(), None, ("S1", "S2"))
    announcement = thread.after_reply(POSTED, first)
    assert thread.news(announcement, view(), None, ("S1", "S2")) is Silence.NO_NEWS
    (second,) = thread.news(announcement, view(), None, ("S1", "S2", "S3"))
    assert (first.mentions, second.mentions) == (("S1", "S2"), ("S3",))


def test_a_storm_begins_past_the_threshold_and_lasts_for_its_window():
    pace, in_storm = Pace(), []
    for name, minute in (("a", 0), ("b", 1), ("a", 2), ("c", 3), ("d", 12), ("e", 13)):
        now = point(0).at + timedelta(minutes=minute)
        pace, began = place(pace, name, 1, Thresholds(storm_incidents=2), now, can_edit=True)
        in_storm += [name] if began else []
    assert in_storm == ["c", "d"]


def test_a_storm_that_an_earlier_release_began_posts_nothing_again():
    assert not Storm(lines={"a": StormLine(text="line", is_open=True)}).is_widest("a", 99)
