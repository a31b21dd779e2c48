"""What the thread hears after the post, and what becomes of a reply without a thread."""

import pytest

from tests.support.notify import blaming, channel, incident, read, sha
from whyred.adapters.slack.client import Slack
from whyred.errors import TryLater
from whyred.messages.notices import IncidentRouted
from whyred.model.blame import BisectionReport, Investigation, RevertReport, Suspect, Trial
from whyred.model.handling import Handling, Reopened
from whyred.pipeline.notify import notify
from whyred_cli.standins.faults import Kind

SETTINGS = 'remind_after_minutes = 600\non_call = "S999"\npeople = { dev-1 = "U111" }'
PENDING = Investigation(subject="", pending=True, complete=False)


@pytest.fixture
def run(tmp_path):
    with channel(tmp_path, SETTINGS) as run:
        yield run


def replies(run):
    return run.slack.messages[0]["replies"]


def bisected(state, **fields):
    report = BisectionReport(
        state=state, commits=3, remaining=(sha(4),), trials=(Trial(sha=sha(4), outcome="failed", run_id=9),)
    )
    return incident(investigation=blaming(strong=False, bisection=report, **fields))


def reverting(state, **fields):
    return incident(
        investigation=blaming(revert=RevertReport(state=state, sha=sha(4), requested_by="ana", **fields))
    )


def test_a_mention_that_comes_after_the_post_is_a_reply(run):
    for found in (PENDING, blaming(), blaming(commits=4)):
        run.show(incident(investigation=found))
    (reply,) = replies(run)
    assert "<@U111>" in reply["text"]
    assert "git revert 04abcde" in read(reply)


def test_a_mention_in_the_post_needs_no_reply(run):
    run.show(incident(investigation=Investigation(subject="")))
    run.show(incident(investigation=Investigation(subject=""), failures=9))
    assert "<!subteam^S999>" in run.slack.messages[0]["text"]
    assert replies(run) == []


def test_a_bisections_progress_is_an_edit_and_its_result_is_one_reply(run):
    run.show(incident(investigation=blaming(strong=False)))
    run.show(bisected("running"))
    assert ("Bisecting: 1 of 3 commits left" in read(run.slack.messages[0]), replies(run)) == (True, [])
    culprit = Suspect(sha=sha(4), author="dev-1", proven=True, strong=True)
    for _ in range(2):
        run.show(bisected("proven", suspects=(culprit,)))
    (reply,) = replies(run)
    assert all(words in read(reply) for words in ("Bisected in 1 run", "Culprit 04abcde", "@U111"))


def test_the_thread_hears_of_a_reverts_conflict_and_of_its_pull_request(run):
    for state in (
        reverting("requested"),
        reverting("failed", reason="it conflicts"),
        reverting("opened", pull=77),
    ):
        run.show(state)
        run.show(state)
    conflict, opened = replies(run)
    assert "it conflicts" in read(conflict)
    assert "<https://github.com/acme/widgets/pull/77|#77>" in opened["text"]


def test_a_reopening_names_the_person(run):
    run.show(incident())
    run.show(incident(ending="closed", ended_at=run.clock.now))
    reopened = Reopened(kind="reopen", by="ana", at=run.clock.now)
    run.workspace().store.handling().put("a1", Handling(corrections=(reopened,)))
    run.show(incident())
    assert "Reopened by ana" in read(replies(run)[-1])


@pytest.mark.parametrize("trouble", ["no history scope", "deleted just after the look"])
def test_a_reply_that_misses_its_thread_names_its_incident(run, monkeypatch, trouble):
    run.show(incident())
    run.slack.delete(run.slack.messages[0]["ts"])
    if trouble == "no history scope":
        run.slack.scopes.remove("channels:history")
    else:
        monkeypatch.setattr(Slack, "has_message", lambda *_: True)
    for _ in range(2):
        run.show(incident(), seconds=700 * 60)
    (stray,) = run.slack.messages
    assert "acme/widgets main: test_rounding fails" in read(stray)


def test_the_search_for_a_channel_keeps_its_progress_across_rate_limits_and_processes(run, monkeypatch):
    monkeypatch.setattr("whyred.adapters.slack.client.PAGE_SIZE", 2)
    run.slack.add_public_channels([*(f"room-{number}" for number in range(99)), "far"])
    run.keep(incident())
    run.slack.faults.fail_next(Kind.DROP, write=True)
    notice, waits = IncidentRouted(**run.workspace().envelope, incident_id="a1", channel="#far"), 0
    while waits < 10:
        run.services._slack = None  # a new process
        try:
            notify(notice, run.services)
            break
        except TryLater:
            waits += 1
            run.clock.advance(minutes=1)
    assert (len(run.slack.messages), waits) == (1, 3)
    assert run.slack.requests["conversations.list"] == 50 + 2
