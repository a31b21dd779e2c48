"""Bisections through the real handlers, against the stand-in for GitHub."""

import pytest
from click.testing import CliRunner

from tests.experiments.histories import QUICK, WORKFLOW, ask, calls, settings, the_incident, untested_range
from tests.support.failures import pytest_assertion
from tests.support.history import CI, cancelled, failed
from tests.support.pipeline import pipeline
from whyred.blame.sentences import bisection_sentence
from whyred.errors import WhyredError
from whyred.experiments.service import bisections
from whyred.experiments.service.listing import recent_experiments
from whyred.ingest.jobs import UnsuccessfulJob
from whyred_cli.main import main

DISPATCHES = r"POST \S+/dispatches"


def replaying(history, folder, *, chaos=None, **values):
    return pipeline(
        history, folder, config=settings(**values), reconcile=False, chaos=chaos, strict=not chaos
    )


def replies(run):
    return [call["body"]["text"] for call in run.report()["slack"] if call["body"].get("thread_ts")]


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
        assert sum("The first bad commit now passes" in text for text in replies(run)) == 1
    assert (found.bisection.state, found.suspects, report["branches_left"]) == ("not_reproduced", (), [])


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


@pytest.mark.parametrize("route", [DISPATCHES, r"GET \S+/attempts/1/jobs"])
def test_a_call_that_keeps_failing_ends_it_within_the_hour(tmp_path, route):
    with replaying(untested_range(), tmp_path, confirm=False) as run:
        run.github.keep_failing(route, 502)
        shown = the_incident(run.run()).investigation.bisection
        assert (shown.state, run.report()["branches_left"]) == ("inconclusive", [])
        assert shown.reason.startswith("GitHub keeps failing")
        assert sum("gave up" in text for text in replies(run)) == 1


def test_a_workflow_that_cannot_be_read_narrows_nothing(tmp_path):
    with replaying(untested_range(), tmp_path) as run:
        run.github.keep_failing(r"GET \S+/contents/", 403)
        assert bisection_sentence(the_incident(run.run()).investigation.bisection).startswith("Not bisected:")


def test_branches_that_cannot_be_deleted_are_reported(tmp_path):
    with replaying(untested_range(decoy=2), tmp_path) as run:
        run.github.keep_failing(r"DELETE \S+/git/refs", 403)
        assert sum("2 temporary branches could not be deleted" in text for text in replies(run.run())) == 1


def test_a_cancelled_trial_is_tried_again_at_once(tmp_path):
    history = untested_range(decoy=2, lost=[2], mishap=cancelled("The run was canceled by @ana.", minutes=1))
    with replaying(history, tmp_path) as run:
        until_first_trial(run)
        run.run_for(minutes=10)
        trials = the_incident(run).investigation.bisection.trials
        assert [trial.outcome for trial in trials] == ["undecided", "failed", "passed"]


def test_a_job_that_never_gets_a_diagnosis_is_sent_again_only_once(tmp_path, monkeypatch):
    examined = []
    with replaying(untested_range(decoy=2), tmp_path) as run:
        until_first_trial(run)
        monkeypatch.setattr(
            UnsuccessfulJob, "examine", lambda job: examined.append(job._result) or job._result
        )
        run.run_for(minutes=14)
    assert sum(each.event == "workflow_dispatch" for each in examined) == 2


def test_a_trial_passes_if_its_test_does_though_another_fails(tmp_path):
    passed = {"Test": ["tests/test_ledger.py::test_rounding PASSED                    [ 10%]"]}
    other = failed(pytest_assertion("cart", "test_size"), output=passed, minutes=3)
    with replaying(untested_range(decoy=2, lost=[1], mishap=other), tmp_path) as run:
        run.run()
        [found] = [
            each.investigation for each in run.workspace().store.incidents().query() if not each.ending
        ]
        assert [trial.outcome for trial in found.bisection.trials] == ["failed", "passed"]


def test_the_thread_takes_back_a_culprit_whose_own_run_passes(tmp_path):
    history = untested_range(decoy=2)
    history.wait(30)
    history.head = history.shas[2]
    history.run(CI, {"test": QUICK})
    with replaying(history, tmp_path) as run:
        said = replies(run.run())
    assert ["Culprit" in said[0], *("no longer stands" in text for text in said[1:2])] == [True, True]


def test_a_proof_that_a_person_has_overruled_is_made_again_from_new_runs(tmp_path):
    with pipeline(untested_range(decoy=2), tmp_path, state=tmp_path / "state", config=settings()) as run:
        incident, state = the_incident(run.run()).id, ["--state", str(run.services.folder)]
        assert "bisected already" in CliRunner().invoke(main, ["bisect", incident, *state]).output
        for words in (["blame", incident, "--nobody"], ["bisect", incident]):
            assert CliRunner().invoke(main, [*words, *state], env={"WHYRED_USER": "ana"}).exit_code == 0
        run.run_for(minutes=30)
        shown = the_incident(run).investigation.bisection
        assert (shown.started_by, len(shown.trials), len(calls(run, DISPATCHES))) == ("ana", 2, 4)
        assert sum("Bisected in 2 runs" in text for text in replies(run)) == 2


def test_a_second_bisection_that_cannot_begin_says_so(tmp_path):
    with replaying(untested_range(), tmp_path, trials_per_bisection=1) as run:
        run.run().github.keep_failing(r"GET \S+/contents/", 403)
        ask(run, "start_bisection")
        run.run_for(minutes=5)
        assert ["gave up" in replies(run)[0], "Not bisected" in replies(run)[1]] == [True, True]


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
