import re

import pytest

from tests.support.notify import channel, count_items_read, fixed, incident, read, relapsed
from whyred.model.incident import IncidentKind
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


def wide(number, jobs, **fields):
    names = tuple(f"CI / job {each}" for each in range(jobs))
    return numbered(number).model_copy(update={"jobs": names, "affected": (), **fields})


def own_posts(run):
    return [
        int(found[1]) for each in run.slack.messages if (found := re.search(r"number (\d+)", each["text"]))
    ]


def test_of_those_that_wait_only_the_widest_gets_a_post_of_its_own(run):
    states = [*map(numbered, range(7)), wide(7, 5), wide(8, 24), wide(9, 6)]
    for state in states:
        run.keep(state)
    for state in states:
        run.show(state, seconds=2)
    assert own_posts(run) == [0, 1, 2, 3, 4, 8]
    assert re.findall(r"number (\d+)", read(run.slack.messages[5])) == ["9", "7", "5", "6"]


def test_an_incident_that_becomes_the_widest_leaves_the_storms_message(run):
    show_all(run, range(7))
    for _ in range(2):
        run.show(wide(6, 24))
    assert own_posts(run) == [0, 1, 2, 3, 4, 6]
    assert run.slack.messages[5]["text"] == "🔴 1 more incident"


def test_it_stays_there_if_one_with_a_post_has_spread_further(run):
    show_all(run, range(7))
    run.show(wide(0, 30))
    run.show(wide(6, 24))
    assert own_posts(run) == [0, 1, 2, 3, 4]


def test_a_blocked_merge_queue_is_never_folded(run):
    show_all(run, range(6))
    run.show(wide(6, 1, kind=IncidentKind.MERGE_QUEUE))
    assert own_posts(run)[-1] == 6


def test_a_folded_incident_whose_ending_proves_wrong_is_posted(run):
    show_all(run, range(7))
    run.show(numbered(5, fixed))
    run.show(numbered(5), seconds=3600)
    assert own_posts(run)[-1] == 5


def test_hundreds_of_incidents_begin_and_end_in_a_few_writes_and_linear_reads(run, monkeypatch):
    monkeypatch.setattr("whyred.alerts.service.storms.BATCH", 40)
    items = count_items_read(run, monkeypatch)
    show_all(run, range(125))
    show_all(run, range(5, 125), fixed)
    assert run.slack.messages[5]["text"] == "✅ 120 more incidents, over now"
    assert len(run.slack.writes) <= 5 + 3 + 3 + 1
    assert len(items) < 125 * 20
