import pytest

from tests.support.notify import channel, fixed, incident, read, relapsed
from whyred.model.result import Cause
from whyred.ports.storage import SecretName
from whyred_cli.standins.faults import Kind


@pytest.fixture
def run(tmp_path):
    with channel(tmp_path) as run:
        yield run


def numbered(number, state=incident):
    return state(id=f"i{number:03}", cause=Cause(category="build", line=f"error: cause number {number}"))


def show_all(run, numbers, state=incident):
    for number in numbers:
        run.keep(numbered(number, state))
    for number in numbers:
        run.show(numbered(number, state), seconds=0)


def test_five_incidents_each_get_a_message(run):
    show_all(run, range(5))
    run.show(numbered(5), seconds=601)
    assert [message["text"].count("cause number") for message in run.slack.messages] == [1] * 6


def test_the_rest_of_a_burst_is_one_post_that_needs_no_edits(run):
    show_all(run, range(60))
    assert len(run.slack.writes) == 6
    storm = read(run.slack.messages[5])
    assert "55 more incidents" in storm
    assert "cause number 5\n" in storm
    assert "43 are not shown" in storm


def test_a_later_incident_joins_by_an_edit_and_the_end_is_said_once(run):
    show_all(run, range(7))
    run.show(numbered(7))
    run.show(numbered(6, fixed))
    storm = run.slack.messages[5]
    assert storm["text"] == "🔴 3 more incidents, 2 still open"
    show_all(run, range(8), fixed)
    assert storm["text"] == "✅ 3 more incidents, over now"
    assert (len(run.slack.messages), len(storm["replies"])) == (6, 1)


def test_a_folded_incident_that_relapses_gets_its_own_message(run):
    show_all(run, range(6))
    run.show(numbered(5, fixed))
    run.show(numbered(5, relapsed), seconds=3600)
    assert "cause number 5" in run.slack.messages[6]["text"]


def test_another_channel_is_no_part_of_the_storm(run):
    show_all(run, range(5))
    run.show(numbered(9), to="#other")
    assert "cause number 9" in run.slack.messages[5]["text"]


def test_a_storms_unanswered_post_is_not_repeated(run):
    show_all(run, range(5))
    run.clock.advance(seconds=30)
    run.slack.faults.fail_next(Kind.DROP, write=True)
    show_all(run, range(5, 9))
    assert [message["text"] for message in run.slack.messages[5:]] == ["🔴 4 more incidents"]


def test_a_webhook_hears_later_of_what_its_storm_message_could_not_take(run):
    run.services.secrets[SecretName.SLACK] = {"webhook_url": run.slack.webhook_url}
    show_all(run, range(6))
    run.show(numbered(6))
    assert len(run.slack.messages) == 6
    run.show(numbered(6), seconds=600)
    assert "cause number 6" in run.slack.messages[6]["text"]


def test_a_folded_incident_that_nobody_took_is_a_reminder_for_the_whole_storm(tmp_path):
    with channel(tmp_path, "remind_after_minutes = 30") as run:
        show_all(run, range(8))
        run.clock.advance(minutes=31)
        show_all(run, range(5, 8))
        (reply,) = run.slack.messages[5]["replies"]
        assert "nobody has taken" in read(reply)


def test_a_storm_keeps_folding_after_the_posts_before_it_have_aged(run):
    show_all(run, range(5))
    run.show(numbered(5), seconds=500)
    run.show(numbered(6), seconds=200)
    assert len(run.slack.messages) == 6
