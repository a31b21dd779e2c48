"""Bisections through the real handlers, against the stand-in for GitHub."""

import pytest

from tests.experiments.histories import QUICK, WORKFLOW, ask, calls, settings, the_incident, untested_range
from tests.support.pipeline import pipeline
from whyred.errors import WhyredError
from whyred.experiments.service import bisections
from whyred.experiments.service.listing import recent_experiments

DISPATCHES = r"POST \S+/dispatches"


def replaying(history, folder, *, chaos=None, **values):
    return pipeline(
        history, folder, config=settings(**values), reconcile=False, chaos=chaos, strict=not chaos
    )


def until_first_trial(run):
    while not calls(run, DISPATCHES):
        run.run_for(minutes=2)


@pytest.mark.parametrize("chaos", [None, 3])
def test_the_culprit_is_proven_despite_a_decoy_and_a_lost_trial(tmp_path, chaos):
    history = untested_range(guilty=2, decoy=5, lost=[1])
    with replaying(history, tmp_path, chaos=chaos) as run:
        report, found = run.run().report(), the_incident(run).investigation
        branches = [write["body"]["ref"] for write in calls(run, DISPATCHES)]
    assert (found.blame, found.suspects[0].sha) == ("proven", history.shas[2])
    assert found.bisection.trials[0].sha == found.bisection.guess.sha == history.shas[5]
    assert [trial.outcome for trial in found.bisection.trials if trial.sha == history.shas[1]] == [
        "undecided",
        "passed",
    ]
    assert (report["branches_left"], len(set(branches))) == ([], len(branches))
    # Although every branch is watched, no trial is anybody's result.
    assert not {each["run_id"] for each in report["runs"]} & {
        trial.run_id for trial in found.bisection.trials
    }
    assert (report["flaky"], list(report["health"])) == ([], ["acme/widgets main"])


def test_a_failure_on_the_last_good_commit_blames_nobody(tmp_path):
    with replaying(untested_range(3, guilty=-1, decoy=1), tmp_path) as run:
        found = the_incident(run.run()).investigation
        assert (found.bisection.state, found.suspects, run.report()["branches_left"]) == (
            "outside_change",
            (),
            [],
        )


def test_a_failure_that_has_gone_away_blames_nobody_and_the_thread_hears_so(tmp_path):
    with replaying(untested_range(3, guilty=3), tmp_path, confirm=False) as run:
        report, found = run.run().report(), the_incident(run).investigation
    assert (found.bisection.state, found.suspects, report["branches_left"]) == ("not_reproduced", (), [])
    replies = [call["body"]["text"] for call in report["slack"] if call["body"].get("thread_ts")]
    assert sum("The first bad commit now passes" in text for text in replies) == 1


@pytest.mark.parametrize(
    ("history", "values", "reason", "started"),
    [
        ({"is_answered": False}, {}, "the workflow did not start", 3),
        ({}, {"runs_per_day": 1, "confirm": False}, "today's budget is spent", 1),
    ],
)
def test_giving_up_says_why_and_leaves_no_branch(tmp_path, history, values, reason, started):
    with replaying(untested_range(**history), tmp_path, **values) as run:
        shown = the_incident(run.run()).investigation.bisection
        assert (shown.state, shown.reason) == ("inconclusive", reason)
        assert (len(calls(run, DISPATCHES)), run.report()["branches_left"]) == (started, [])


def test_a_refused_dispatch_ends_it_and_the_branch_is_deleted(tmp_path):
    with replaying(untested_range(), tmp_path) as run:
        run.github.keep_failing(DISPATCHES, 403)
        assert the_incident(run.run()).investigation.bisection.state == "inconclusive"
        assert (len(calls(run, r"POST \S+/git/refs")), run.report()["branches_left"]) == (1, [])


def test_nothing_is_started_for_a_workflow_that_is_not_named(tmp_path):
    with replaying(untested_range(), tmp_path, workflows=["Nightly"]) as run:
        assert (run.run().report()["github"], the_incident(run).investigation.bisection) == ([], None)
        with pytest.raises(WhyredError, match="does not name the workflow CI"):
            ask(run, "start_bisection")


def test_a_dry_run_shows_what_would_be_started(tmp_path):
    with replaying(untested_range(), tmp_path, dry_run=True) as run:
        assert run.run().report()["github"] == []
        entries = recent_experiments(run.workspace().store, 10)
    assert [(entry.kind, entry.state) for entry in entries] == [
        ("bisection", "planned"),
        ("rerun", "planned"),
    ]
    assert entries[0].reason.startswith("Dry run: would run CI on ")


def test_a_shared_concurrency_group_forbids_it_and_only_a_person_who_asks_is_told(tmp_path):
    with replaying(untested_range(workflow=WORKFLOW + "concurrency: one"), tmp_path, confirm=False) as run:
        assert the_incident(run.run()).investigation.bisection is None
        ask(run, "start_bisection")
        run.run_for(minutes=1)
        assert "could cancel a run" in the_incident(run).investigation.bisection.reason
        assert run.report()["github"] == []


def test_a_person_stops_it_and_starts_it_again(tmp_path):
    history = untested_range()
    with replaying(history, tmp_path) as run:
        until_first_trial(run)
        ask(run, "stop_bisection")
        run.run_for(minutes=30)
        assert the_incident(run).investigation.bisection.state == "stopped"
        assert (len(calls(run, DISPATCHES)), run.report()["branches_left"]) == (1, [])
        with pytest.raises(WhyredError, match="not being bisected"):
            ask(run, "stop_bisection")
        ask(run, "start_bisection", by="dev-2")
        run.run_for(minutes=30)
        found = the_incident(run).investigation
        assert (found.blame, found.suspects[0].sha, found.bisection.started_by) == (
            "proven",
            history.shas[2],
            "dev-2",
        )


def test_a_fix_ends_it(tmp_path):
    history = untested_range(is_answered=False)
    history.step({"test": QUICK})
    with replaying(history, tmp_path) as run:
        shown = the_incident(run.run()).investigation.bisection
        assert (shown.state, shown.reason, run.report()["branches_left"]) == (
            "stopped",
            "the incident has ended",
            [],
        )


def test_it_waits_while_there_is_an_outage(tmp_path, monkeypatch):
    monkeypatch.setattr(bisections, "has_ongoing_outage", lambda *_: True)
    with replaying(untested_range(), tmp_path) as run:
        assert the_incident(run.run()).investigation.bisection.reason == "waiting for an outage to end"
        assert calls(run, DISPATCHES) == []
        monkeypatch.undo()
        run.run_for(minutes=30)
        assert the_incident(run).investigation.blame == "proven"


def test_a_bisection_whose_messages_were_lost_is_resumed(tmp_path, monkeypatch):
    monkeypatch.setattr(bisections, "wake_investigator", lambda *_, **__: None)
    with replaying(untested_range(is_answered=False), tmp_path) as run:
        assert len(run.run().report()["branches_left"]) == 1
        monkeypatch.undo()
        bisections.resume_bisections(run.workspace().store, run.workspace().outbox)
        run.run_for(minutes=40)
        assert run.report()["branches_left"] == []
