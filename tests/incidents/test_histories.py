import pytest

from tests.support import failures
from tests.support.history import CI, STEPS, History, Result, Workflow, cancelled, fail_fast, failed, skipped
from tests.support.pipeline import pipeline, replay_history
from whyred.model.handling import Handling
from whyred.model.run import Scope

ROUNDING = failures.pytest_assertion("ledger", "test_rounding")
REFUND = failures.pytest_assertion("ledger", "test_refund")
NIGHTLY = Workflow(12, "Nightly")


def incidents(history, folder, *fields):
    return [
        tuple(incident[field] for field in fields)
        for incident in replay_history(history, folder)["incidents"]
    ]


def broken_history(**others):
    history = History()
    history.step({"test (ubuntu-22.04)": Result(), **others})
    bad = history.step({"test (ubuntu-22.04)": failed(ROUNDING), **others})
    history.step({"test (ubuntu-22.04)": failed(ROUNDING), **others})
    return history, bad


@pytest.mark.parametrize(("last", "ending"), [(failed(ROUNDING), None), (Result(), "fixed")])
def test_a_renamed_job_carries_its_incident_and_streak(tmp_path, last, ending):
    history, bad = broken_history()
    history.step({"test (ubuntu-24.04)": last})
    report = replay_history(history, tmp_path)
    assert [(i["first_bad_sha"], i["ending"]) for i in report["incidents"]] == [(bad, ending)]
    expected = [] if ending else [("CI / test (ubuntu-24.04)", bad, 3)]
    assert [(s["job"], s["first_bad_sha"], s["failures"]) for s in report["streaks"]] == expected


def test_a_job_renamed_by_the_commit_that_broke_it_has_a_last_good_commit(tmp_path):
    history = History()
    good = history.step({"test (ubuntu-22.04)": Result()})
    history.step({"test (ubuntu-24.04)": failed(ROUNDING)}, times=2)
    assert incidents(history, tmp_path, "last_good_sha") == [(good,)]


def test_a_job_that_left_its_workflow_is_removed_not_fixed(tmp_path):
    history, _ = broken_history(lint=Result())
    history.step({"lint": Result()})
    report = replay_history(history, tmp_path)
    assert ([i["ending"] for i in report["incidents"]], report["streaks"]) == (["removed"], [])


@pytest.mark.parametrize(
    "later",
    [
        {"lint": cancelled()},
        {"lint": Result(), "test": skipped()},
        {"lint": Result(), "test (ubuntu-22.04)": cancelled()},
    ],
)
def test_cancelled_runs_and_unexpanded_matrices_remove_nothing(tmp_path, later):
    history, _ = broken_history(lint=Result())
    history.step(later)
    assert incidents(history, tmp_path, "ending") == [(None,)]


@pytest.mark.parametrize(
    ("result", "ending"),
    [
        (Result(steps=tuple(step for step in STEPS if step != "Test")), None),
        (Result(skipped_steps=("Test",)), None),
        (Result(steps=tuple(step.replace("Test", "Check") for step in STEPS)), "fixed"),
    ],
)
def test_green_is_a_fix_only_if_the_step_still_runs(tmp_path, result, ending):
    history, _ = broken_history()
    history.step({"test (ubuntu-22.04)": result})
    assert incidents(history, tmp_path, "ending") == [(ending,)]


def test_a_test_whose_subtest_fails_is_not_stored_as_passed(tmp_path):
    history, test = History(), "tests/test_units.py::Units::test_symbols"
    output = [
        f"{test} PASSED",
        f"SUBFAILED(unit='s') {test} - AssertionError",
        "tests/test_units.py::test_b PASSED",
    ]
    history.push()
    job = history.run(CI, {"test": failed(output={"Test": output})})["jobs"]["test"]
    with pipeline(history, tmp_path, reconcile=False) as run:
        passed = run.run().workspace().logs.passed_tests(job["id"])
    assert (test in passed, "tests/test_units.py::test_b" in passed) == (False, True)


def test_a_test_seen_to_pass_is_fixed_though_its_job_stays_red(tmp_path):
    history, _ = broken_history()
    passed = {"Test": ["tests/test_ledger.py::test_rounding PASSED                    [ 10%]"]}
    history.step({"test (ubuntu-22.04)": failed(REFUND, output=passed)}, times=2)
    found = {
        line.count("rounding") > 0: ending for line, ending in incidents(history, tmp_path, "line", "ending")
    }
    assert found == {True: "fixed", False: None}


def test_a_crowd_of_failing_tests_is_one_incident_and_hides_no_newcomer(tmp_path):
    crowd = [failures.pytest_assertion("ledger", f"test_case_{number}") for number in range(30)]
    history = History()
    history.step({"test": Result()})
    bad = history.step({"test": failed(*crowd)})
    history.step({"test": failed(*reversed(crowd[15:]))}, times=2)
    worse = history.step({"test": failed(*crowd[15:], REFUND)})
    history.step({"test": failed(*crowd[15:], REFUND)})
    assert incidents(history, tmp_path, "first_bad_sha") == [(bad,), (worse,)]


def test_a_deleted_workflow_ends_its_incident(tmp_path):
    history, _ = broken_history()
    history.step({"test": Result()}, workflow=NIGHTLY, times=3)
    for delivery in history.deliveries:
        if delivery["payload"].get("workflow", {}).get("id") == CI.id:
            delivery["payload"]["workflow"]["state"] = "deleted"
    assert incidents(history, tmp_path, "ending") == [("removed",)]


def test_a_late_pass_withdraws_an_incident(tmp_path):
    history = History()
    history.step({"test": Result()})
    history.step({"test": failed(ROUNDING)})
    history.step({"test": Result(minutes=120)})
    history.step({"test": failed(ROUNDING)})
    assert incidents(history, tmp_path, "ending") == [("withdrawn",)]


def test_an_incident_goes_stale_and_its_return_is_the_same_incident(tmp_path):
    history, bad = broken_history()
    history.wait(12 * 24 * 60)
    returns_at = history.now
    history.step({"test (ubuntu-22.04)": failed(ROUNDING)})
    with pipeline(history, tmp_path, reconcile=False) as run:
        for days in (8, 3):
            run.run_for(days=days)
            run.workspace().request_review(Scope(kind="branch", name="main"))
        run.run_until(returns_at)
        [stale] = run.report()["incidents"]
        assert (stale["ending"], run.workspace().store.live_incidents("main").query()) == ("stale", [])
        assert [(i["id"], i["first_bad_sha"], i["ending"]) for i in run.run().report()["incidents"]] == [
            (stale["id"], bad, None)
        ]


def test_a_closed_incident_stays_closed_while_the_job_keeps_failing(tmp_path):
    history, _ = broken_history()
    closing_at = history.now
    history.step({"test (ubuntu-22.04)": failed(ROUNDING)}, times=2)
    with pipeline(history, tmp_path) as run:
        run.run_until(closing_at)
        [incident] = run.report()["incidents"]
        run.workspace().store.handling().put(incident["id"], Handling(closed_by="ada", closed_at=closing_at))
        assert [each["ending"] for each in run.run().report()["incidents"]] == ["closed"]


@pytest.mark.parametrize("conclusion", ["startup_failure", "failure"])
def test_a_broken_workflow_file_is_reported_and_fixed(tmp_path, conclusion):
    history = History()
    history.step({"test": Result()})
    bad = history.commit("Reindent", {CI.path: failures.patch("jobs:", " jobs:")})
    history.push()
    history.broken_workflow(CI, conclusion=conclusion)
    history.wait(30)
    history.step({"test": Result()})
    report = replay_history(history, tmp_path)
    [incident] = report["incidents"]
    assert (incident["category"], incident["suspects"], incident["ending"]) == ("config", [bad], "fixed")
    assert CI.path in report["runs"][0]["causes"][0]["line"]


MISSING_ARTIFACT = failures.plain(
    "##[error]Unable to download artifact(s): Artifact not found for name: wheels"
)


def test_casualties_fold_under_the_real_failure(tmp_path):
    history, warned = History(), Result(annotations=[("warning", "Node 16 is deprecated")] * 2)
    history.push()
    jobs = {
        "build (a)": failed(failures.compile_error("codec", "pack_frame"), has_log=False, minutes=3),
        "build (b)": fail_fast("build.a"),
        "publish": skipped(),
        "smoke": failed(MISSING_ARTIFACT, minutes=4),
        "all-green": failed(minutes=0.1),
        "lint": warned,
        "docs": warned,
    }
    history.run(NIGHTLY, jobs, event="schedule")
    report = replay_history(history, tmp_path)
    [run] = report["runs"]
    assert (
        [cause["jobs"] for cause in run["causes"]]
        == [i["jobs"] for i in report["incidents"]]
        == [["Nightly / build (a)"]]
    )
    assert (run["cancelled"], run["warnings"]) == (
        ["Nightly / build (b)"],
        [{"message": "Node 16 is deprecated", "count": 4}],
    )


def test_the_run_that_opens_an_incident_names_it(tmp_path):
    history = History()
    history.push()
    history.run(NIGHTLY, {"test": failed(ROUNDING)}, event="schedule")
    with pipeline(history, tmp_path) as run:
        store = run.run().workspace().store
        assert store.summaries().query()[0].causes[0].incident_id == store.incidents().query()[0].id


def test_a_missing_artifact_with_no_other_failure_is_a_cause(tmp_path):
    history = History()
    history.step({"build": Result(), "smoke": failed(MISSING_ARTIFACT)}, times=2)
    assert incidents(history, tmp_path, "jobs") == [(["CI / smoke"],)]


def test_a_job_that_is_allowed_to_fail_opens_nothing(tmp_path):
    history = History()
    history.step({"test": Result(), "experimental": failed(ROUNDING, minutes=20)}, times=3)
    for delivery in history.deliveries:
        if delivery["payload"].get("workflow_run", {}).get("conclusion"):
            delivery["payload"]["workflow_run"]["conclusion"] = "success"
    report = replay_history(history, tmp_path)
    assert report["streaks"] == report["slack"] == []


def test_a_commit_that_breaks_many_jobs_in_many_ways_is_one_incident(tmp_path):
    history, jobs = History(), [f"suite {n}" for n in range(24)]
    history.step(dict.fromkeys(jobs, Result()))
    bad = history.step(
        {job: failed(failures.pytest_assertion(f"m{n}", f"test_m{n}")) for n, job in enumerate(jobs)}
    )
    history.step(dict.fromkeys(jobs, Result()))
    [(first_bad, failing, ending)] = incidents(history, tmp_path, "first_bad_sha", "jobs", "ending")
    assert (first_bad, len(failing), ending) == (bad, 24, "fixed")
