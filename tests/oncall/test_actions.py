from datetime import timedelta

import pytest

from tests.support.oncall import reader_of
from tests.support.pipeline import take_messages
from whyred.config import Config
from whyred.errors import BadInput, WhyredError
from whyred.messages.notices import Notice
from whyred.oncall import actions
from whyred.oncall.questions.incidents import incident_story
from whyred.ports.storage import QueueName
from whyred.store.partitions import padded


@pytest.fixture
def context(services, reader):
    return actions.ActionContext(reader, services.queue)


def handling(services, incident):
    return incident_story(reader_of(services), incident.id).incident.handling


def test_taking_it_twice_keeps_the_first_time_and_tells_slack_both_times(context, services, rounding):
    first = services.clock()
    actions.take(context, rounding, "ana")
    services.clock.advance(minutes=5)
    actions.take(context, rounding, "ana")
    assert handling(services, rounding).taken_at == first
    assert [notice.incident_id for notice in take_messages(services, QueueName.NOTIFY, Notice)] == [
        rounding.id
    ] * 2


def test_a_snooze_expires(context, services, rounding):
    actions.snooze(context, rounding, "ana", timedelta(hours=1))
    assert handling(services, rounding).snoozed_by == "ana"
    services.clock.advance(hours=1)
    assert handling(services, rounding).snoozed_until is None


def test_no_snooze_is_endless(context, rounding):
    with pytest.raises(BadInput, match="30 days"):
        actions.snooze(context, rounding, "ana", timedelta(days=31))


def test_a_note_is_stored_once_and_without_credentials_or_terminal_codes(context, services, rounding):
    token = "ghp_" + "a1B2" * 9
    for _ in range(2):
        actions.note(context, rounding, "ana", f"\x1b[31mused {token} \udcff")
    (note,) = handling(services, rounding).notes
    assert note.text.startswith("used ")
    assert token not in note.text


@pytest.mark.parametrize("reason", ["x" * 1001, "\x1b[0m "])
def test_a_reason_that_cannot_be_kept_closes_nothing(context, services, rounding, reason):
    with pytest.raises(BadInput):
        actions.close(context, rounding, "ana", reason)
    assert handling(services, rounding).closed_at is None


def test_notes_past_the_limit_are_refused_and_none_is_lost(context, services, rounding):
    for number in range(actions.MOST_NOTES):
        actions.note(context, rounding, "ana", str(number))
    with pytest.raises(WhyredError, match="the most"):
        actions.note(context, rounding, "ana", "one more")
    assert handling(services, rounding).notes[0].text == "0"


def test_a_rerun_is_asked_for_the_newest_run_in_the_persons_name(context, services, rounding, world):
    actions.rerun(context, rounding, "<@U123>")
    (request,) = take_messages(services, QueueName.NOTIFY, Notice)
    assert (request.run_id, request.attempt, request.by) == (world.run_id("head"), 1, "<@U123>")


def test_no_rerun_is_asked_for_while_the_run_goes_on_or_reruns_are_off(context, services, rounding, world):
    context.store.attempts().delete(padded(world.run_id("head"), 1))
    with pytest.raises(WhyredError, match="has not finished"):
        actions.rerun(context, rounding, "ana")
    context.config = Config()
    with pytest.raises(WhyredError, match="switched off"):
        actions.rerun(context, rounding, "ana")
    assert take_messages(services, QueueName.NOTIFY, Notice) == []
