"""Endings that are not what they seem: ignored errors, force pushes, and jobs that move or split."""

import json

import pytest

from tests.support import failures
from tests.support.history import CI, STEPS, History, Result, Workflow, cancelled, failed, skipped
from tests.support.history_jobs import EXIT_1
from tests.support.pipeline import DEFAULT_CONFIG, pipeline, replay_history
from whyred.logs.service.compressed import log_key

ROUNDING = failures.pytest_assertion("ledger", "test_rounding")
LEGS = ("test (18)", "test (20)", "test (22)")


def broken(**others):
    history = History()
    history.step({"test": Result(), **others})
    history.step({"test": failed(ROUNDING), **others}, times=2)
    return history


def ignoring(history):
    return Result(output={"Test": [*ROUNDING.output(history.rng, "ubuntu"), f"##[error]{EXIT_1}"]})


def endings(report):
    return [incident["ending"] for incident in report["incidents"]]


def posts(report):
    bodies = (call["body"] for call in report["slack"] if call["method"] == "chat.postMessage")
    return sum(not body.get("thread_ts") or bool(body.get("reply_broadcast")) for body in bodies)


def test_a_step_that_gains_continue_on_error_is_not_fixed_until_its_error_is_gone(tmp_path):
    history = broken()
    history.step({"test": ignoring(history)}, times=2)
    still_ignored = history.now
    fix = history.step({"test": Result()})
    with pipeline(history, tmp_path) as run:
        run.run_until(still_ignored)
        assert endings(run.report()) == [None]
        assert "is now allowed to fail" in json.dumps(run.report()["slack"])
        run.run()
        [incident] = run.workspace().store.incidents().query()
    assert (incident.ending, incident.fixed.sha) == ("fixed", fix)


def test_an_ignored_error_is_not_called_fixed_when_the_days_logs_run_out(tmp_path):
    history = broken()
    history.step({"test": ignoring(history)}, times=3)
    config = DEFAULT_CONFIG + "[limits]\ngreen_logs_per_day = 1\n"
    assert endings(replay_history(history, tmp_path, config=config)) == [None]


def test_only_the_pass_that_ends_an_incident_has_its_log_read(tmp_path):
    history, passes = broken(), []
    for result in (Result(), Result(), failed(failures.go_test("queue", "TestDrain")), Result()):
        history.push()
        job = history.run(CI, {"test": result})["jobs"]["test"]
        passes += [job["id"]] if job["conclusion"] == "success" else []
        history.wait(30)
    with pipeline(history, tmp_path) as run:
        read = [run.run().services.blobs.exists(log_key("acme/widgets", job_id)) for job_id in passes]
    assert read == [True, False, False]


@pytest.mark.parametrize(("minutes", "ending"), [(1, None), (8, "fixed")])
def test_a_much_quicker_step_in_the_failed_ones_place_is_not_that_step(tmp_path, minutes, ending):
    history = broken()
    steps = tuple("Publish" if step == "Test" else step for step in STEPS)
    history.step({"test": Result(steps=steps, minutes=minutes)})
    assert endings(replay_history(history, tmp_path)) == [ending]


@pytest.mark.parametrize(("then", "outcome"), [(failed(ROUNDING), ([None], 2)), (Result(), (["fixed"], 1))])
def test_the_channel_hears_of_a_dropped_fix_once_a_job_fails_again(tmp_path, then, outcome):
    history = broken()
    red = history.head
    history.step({"test": Result()})
    history.push(forced_onto=red)
    history.run(CI, {"test": then})
    history.wait(30)
    history.step({"test": then})
    report = replay_history(history, tmp_path)
    assert (endings(report), posts(report)) == outcome


@pytest.mark.parametrize(("between", "told"), [(failed(ROUNDING), 1), (Result(), 2)])
def test_rewriting_a_broken_commit_is_a_relapse_only_after_a_pass(tmp_path, between, told):
    history = History()
    good = history.step({"test": Result()})
    history.step({"test": failed(ROUNDING)}, times=2)
    history.push(forced_onto=good)
    history.run(CI, {"test": between})
    history.wait(30)
    history.step({"test": failed(ROUNDING)}, times=2)
    report = replay_history(history, tmp_path)
    assert (endings(report), posts(report)) == ([None], told)
    assert "a force push dropped the commits that failed" in json.dumps(report["slack"])


@pytest.mark.parametrize("minutes", [3, 20])
def test_a_failing_job_that_moves_to_another_workflow_is_no_news(tmp_path, minutes):
    history = broken(lint=Result())
    for _ in range(2):
        history.push()
        history.run(CI, {"lint": Result(minutes=10)})
        history.run(Workflow(12, "Tests"), {"test": failed(ROUNDING, minutes=minutes)})
        history.wait(30)
    report = replay_history(history, tmp_path)
    assert (endings(report), posts(report)) == ([None], 1)


def test_the_legs_of_a_split_job_stay_apart_whichever_reports_first(tmp_path):
    history = broken()
    history.push()
    history.run(CI, {leg: failed(ROUNDING, minutes=5, lost=leg != LEGS[2]) for leg in LEGS})
    history.wait(30)
    history.step({leg: failed(ROUNDING) for leg in LEGS})
    history.step({leg: Result() for leg in LEGS})
    report = replay_history(history, tmp_path)
    assert (endings(report), report["streaks"]) == (["fixed"], [])


@pytest.mark.parametrize(("stable", "streaks"), [(failed(failures.DISK_FULL), []), (Result(), ["CI / beta"])])
def test_a_job_stays_allowed_to_fail_until_it_alone_fails_a_run(tmp_path, stable, streaks):
    history = History()
    for is_red in (False, True, False, True):
        history.push()
        results = {"stable": stable if is_red else Result(), "beta": failed(ROUNDING)}
        history.run(CI, results, conclusion="failure" if is_red else "success")
        history.wait(30)
    assert [streak["job"] for streak in replay_history(history, tmp_path)["streaks"]] == streaks


def test_a_job_renamed_in_a_run_that_skips_it_is_not_removed(tmp_path):
    history = broken(build=Result())
    history.step({"build": failed(failures.DISK_FULL), "tests": skipped()})
    history.step({"build": Result(), "tests": Result()})
    assert endings(replay_history(history, tmp_path)) == ["fixed"]


@pytest.mark.parametrize(("third", "ending"), [({}, "fixed"), ({"test shard 3": cancelled()}, None)])
def test_a_dropped_shard_is_not_waited_for_although_names_give_no_total(tmp_path, third, ending):
    history, others = History(), {"test shard 1": Result(), "test shard 2": Result()}
    history.step(others | {"test shard 3": failed(ROUNDING)}, times=2)
    history.step(others | third)
    assert endings(replay_history(history, tmp_path)) == [ending]
