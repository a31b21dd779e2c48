from datetime import timedelta
from itertools import count

import pytest

from tests.support.notify import affected, blaming, channel, fixed, incident, point, read, relapsed, routed
from whyred import telemetry
from whyred.adapters.slack import channel as slack_channel
from whyred.adapters.slack.markup import SlackMessage
from whyred.alerts.service.announcing import incident_notice
from whyred.alerts.service.backfill import hold_announcements
from whyred.errors import TryLater
from whyred.model.handling import Handling
from whyred.ports.storage import SecretName
from whyred_cli.host.chaos import Killed
from whyred_cli.standins.faults import Kind
from whyred_functions.notify.handler import notify

UNTESTED = affected("untested", "untested", "untested", untested="removed")


@pytest.fixture
def run(tmp_path):
    with channel(tmp_path, "remind_after_minutes = 600") as run:
        yield run


@pytest.fixture
def metrics(monkeypatch):
    seen = []
    monkeypatch.setattr(telemetry.metrics, "add_metric", lambda name, _, value: seen.append((name, value)))
    return seen


def thread(run):
    (message,) = run.slack.messages
    return [read(reply) for reply in message["replies"]]


def handle(run, **fields):
    run.workspace().store.handling().put("a1", Handling(**fields))


def test_repeated_notices_write_nothing_however_much_time_passes(run):
    run.show(incident())
    run.show(incident(), seconds=5 * 3600)
    assert [write["method"] for write in run.slack.writes] == ["chat.postMessage"]


def test_progress_is_an_edit_and_the_fix_is_a_reply(run):
    run.show(incident())
    run.show(incident(affected=affected("fixed", "fixed", "waiting")))
    assert "Fixed in 2 of 3 jobs, 1 has not run yet: CI / native" in read(run.slack.messages[0])
    assert thread(run) == []
    run.show(fixed())
    run.show(fixed())
    assert thread(run) == ["✅ Fixed in 07abcde after 1 h."]
    assert not run.slack.messages[0]["replies"][0]["reply_broadcast"]


def test_a_growing_tally_is_edited_in_only_now_and_then(run):
    run.show(incident(last_seen=point(6)))
    for failures in range(4, 24):
        run.show(incident(last_seen=point(6), failures=failures))
    assert run.slack.messages[0]["edits"] == 2
    assert "23 failures in 30 min" in read(run.slack.messages[0])


def test_an_incident_that_is_already_over_is_not_posted_until_it_relapses(run):
    run.show(fixed(), seconds=6 * 3600)
    assert run.slack.writes == []
    run.show(relapsed())
    assert thread(run) == []


def test_an_incident_that_was_fixed_as_it_opened_is_one_post_with_no_reply(run):
    run.show(fixed(last_seen=point(5).model_copy(update={"at": run.clock()})))
    assert (run.slack.messages[0]["text"].startswith("✅"), thread(run)) == (True, [])


def test_nothing_is_posted_during_a_backfill(run):
    workspace = run.workspace()
    hold_announcements(workspace.store, run.clock.now + timedelta(minutes=10))
    run.keep(incident())
    with pytest.raises(TryLater):
        notify(incident_notice(incident(), workspace.config, workspace.outbox), run.services)
    run.announce(fixed(opened_at=run.clock()), seconds=900)
    assert run.slack.writes == []


def test_a_relapse_is_broadcast_once_and_ends_with_a_reply_of_its_own(run):
    for state in (incident(), fixed(), relapsed(investigation=blaming()), relapsed(), fixed(relapses=1)):
        run.show(state)
    replies = run.slack.messages[0]["replies"]
    assert [reply["reply_broadcast"] for reply in replies] == [False, True, False]
    for said in ("Broken again", "test_rounding", "09abcde", "Suspect 04abcde"):
        assert said in read(replies[1])


def test_a_late_pass_between_reported_failures_is_only_an_edit(run):
    run.show(incident(last_seen=point(9)))
    run.show(relapsed())
    assert thread(run) == []
    assert "first seen on 09abcde" in read(run.slack.messages[0])


def test_an_ending_that_proves_wrong_is_corrected_and_the_thread_is_told(run):
    for state in (incident(), fixed(), incident(), incident()):
        run.show(state)
    corrected, told = thread(run)
    assert corrected.startswith("Correction")
    assert told.startswith("🔴 Not over after all. Failing in 3 jobs")
    run.show(fixed())
    assert thread(run)[2].startswith("✅ Fixed")


def test_a_withdrawal_is_only_an_edit_and_accuses_nobody(run):
    run.show(incident(investigation=blaming()))
    run.show(incident(investigation=blaming(), ending="withdrawn"))
    assert thread(run) == []
    assert "Withdrawn" in read(run.slack.messages[0])
    assert "dev-1" not in read(run.slack.messages[0])


def test_green_without_testing_is_said_once(run):
    run.show(incident())
    run.show(incident(affected=affected("untested", "failing", "failing")))
    run.show(incident(affected=UNTESTED))
    (reply,) = thread(run)
    assert "Green without testing" in reply
    assert "the step Test no longer runs" in reply


def test_a_reminder_comes_once_when_nobody_took_it(run):
    run.show(incident())
    run.show(incident(), seconds=599 * 60)
    assert thread(run) == []
    run.show(incident(), seconds=60)
    run.show(incident(), seconds=700 * 60)
    assert len(thread(run)) == 1
    assert "Nobody has taken this" in thread(run)[0]


def test_a_taken_incident_shows_who_and_gets_no_reminder(run):
    run.show(incident())
    handle(run, taken_by="<@U0123>")
    run.show(incident(), seconds=700 * 60)
    assert thread(run) == []
    assert "Taken by @U0123" in read(run.slack.messages[0])


def test_a_snooze_holds_replies_back_until_it_expires(run):
    run.show(incident())
    handle(run, snoozed_until=run.clock.now + timedelta(hours=1))
    run.show(fixed())
    run.show(relapsed())
    assert thread(run) == []
    assert "Snoozed until" in read(run.slack.messages[0])
    run.show(relapsed(), seconds=3600)
    assert [reply[:14] for reply in thread(run)] == ["🔴 Broken again"]
    assert "Snoozed" not in read(run.slack.messages[0])


def test_an_incident_keeps_its_channel_when_routes_change(run):
    run.show(incident())
    config = run.services.config
    run.services.config = config.model_copy(
        update={"slack": config.slack.model_copy(update={"channel": "#other"})}
    )
    run.announce(incident(failures=4))
    run.announce(fixed())
    assert len(thread(run)) == 1


def test_a_refusing_channel_is_counted_and_a_mended_route_is_followed(run, metrics):
    run.slack.refusals["#gone"] = "is_archived"
    run.show(incident(), to="#gone")
    assert metrics == [("SlackRefusals", 1)]
    run.show(incident())
    assert [message["channel_name"] for message in run.slack.messages] == ["ci"]


def test_an_edit_that_was_refused_is_made_when_slack_allows(run):
    run.show(incident())
    run.slack.refusals["#ci"] = "not_in_channel"
    run.show(fixed())
    run.slack.refusals.clear()
    run.show(fixed())
    assert run.slack.messages[0]["text"].startswith("✅")
    assert len(thread(run)) == 1


def test_the_time_from_the_jobs_end_to_the_post_is_measured(run, metrics):
    run.clock.now = point(5).at
    run.show(incident(), seconds=42)
    run.show(fixed())
    assert metrics == [("SecondsToSlack", 42)]


def test_a_deleted_message_stays_away_until_a_relapse(run):
    run.show(incident())
    run.slack.delete(run.slack.messages[0]["ts"])
    run.show(incident(affected=UNTESTED))
    run.show(fixed())
    assert len(run.slack.writes) == 1
    run.show(relapsed())
    assert thread(run) == []
    assert "Red again since" in read(run.slack.messages[0])


def test_a_reminder_for_a_deleted_message_is_not_posted_and_raises_no_alarm(run, metrics):
    run.show(incident())
    run.slack.delete(run.slack.messages[0]["ts"])
    for _ in range(3):
        run.show(incident(), seconds=700 * 60)
    assert run.slack.requests["chat.postMessage"] == 1
    assert [name for name, _ in metrics] == ["SecondsToSlack"]


def test_blocks_that_slack_refuses_fall_back_on_the_summary(run, monkeypatch):
    unheard_of = SlackMessage("Summary", ({"type": "unheard_of"},))
    monkeypatch.setattr(slack_channel, "incident_message", lambda *_, **__: unheard_of)
    run.show(incident())
    assert [read(message) for message in run.slack.messages] == ["Summary"]


def test_an_incoming_webhook_gets_posts_that_stand_alone_and_no_edits(run):
    run.services.secrets[SecretName.SLACK] = {"webhook_url": run.slack.webhook_url}
    for state in (incident(), incident(affected=affected("fixed", "failing")), fixed(), fixed()):
        run.show(state)
    assert [write["method"] for write in run.slack.writes] == ["incoming-webhook"] * 2
    first, ending = map(read, run.slack.messages)
    assert "[Take it]" not in first
    assert "Fixed" in ending
    assert "test_rounding" in ending


LIFE = (incident(), incident(affected=UNTESTED), fixed(), relapsed(), fixed(relapses=1, fixed=point(11)))


def said_in_life(run):
    return [reply[:7] for reply in thread(run)], run.slack.messages[0]["text"][-18:]


ONCE_EACH = ["🟡 Green", "✅ Fixed", "🔴 Broke", "✅ Fixed"], "(Fixed in 11abcde)"


@pytest.mark.parametrize("kind", list(Kind))
def test_any_fault_on_every_write_loses_and_repeats_nothing(run, kind):
    for state in LIFE:
        run.slack.faults.fail_next(kind, write=True)
        run.slack.faults.fail_next(kind, write=True)
        run.show(state)
    assert said_in_life(run) == ONCE_EACH


@pytest.mark.parametrize("stored", [True, False])
def test_a_kill_at_any_table_write_loses_and_repeats_nothing(run, monkeypatch, stored):
    put = run.services.table.put
    for doomed in range(6):
        run.slack.messages.clear()
        for state in LIFE:
            state = state.model_copy(update={"id": f"life-{doomed}"})
            run.keep(state)
            writes = count()

            def mortal_put(*arguments, writes=writes, doomed=doomed):
                dies = next(writes) == doomed
                if stored or not dies:
                    put(*arguments)
                if dies:
                    raise Killed

            with monkeypatch.context() as patched:
                patched.setattr(run.services.table, "put", mortal_put)
                notice = routed(run, state)
                try:
                    notify(notice, run.services)
                except Killed:
                    run.clock.advance(minutes=1)
            run.show(state, seconds=180)
        assert said_in_life(run) == ONCE_EACH


def test_an_unrecorded_edit_is_undone_when_the_state_changes_back(run):
    run.show(incident())
    run.keep(incident(affected=affected("fixed", "failing")))
    run.slack.faults.fail_next(Kind.DROP, write=True)
    with pytest.raises(TryLater):
        notify(routed(run, incident()), run.services)
    run.show(incident())
    assert "Failing in 3 jobs" in read(run.slack.messages[0])
