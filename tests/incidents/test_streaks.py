from random import Random

import pytest

from tests.support import failures
from tests.support.history import CI, History, Result, Workflow, cancelled, failed, timed_out
from tests.support.pipeline import DEFAULT_CONFIG, pipeline, replay_history

ROUNDING = failures.pytest_assertion("ledger", "test_rounding")
RED, GREEN = {"test": failed(ROUNDING)}, {"test": Result()}


def streaks(history, folder, **options):
    report = replay_history(history, folder, **options)
    return [(s["job"], s["last_good_sha"], s["first_bad_sha"], s["failures"]) for s in report["streaks"]]


def test_commit_order_decides_not_arrival(tmp_path):
    history = History()
    good = history.step({"test": Result(minutes=170)})
    bad = history.step(RED)
    history.step({"test": cancelled()})
    history.step(RED)
    assert streaks(history, tmp_path) == [("CI / test", good, bad, 2)]


def test_run_names_forks_and_rerun_copies_make_no_streak(tmp_path):
    history, titled = History(), Workflow(11, "CI", titled_per_run=True)
    history.push()
    attempt = history.run(titled, {"test": failed(ROUNDING), "docs": failed(failures.DISK_FULL)})
    history.wait(30)
    history.rerun(attempt, {"docs": Result()})
    history.run(titled, RED, pull=history.pull_request(4, branch="main", fork="stranger/widgets"))
    report = replay_history(history, tmp_path)
    assert report["streaks"] == []
    assert {job for run in report["runs"] for cause in run["causes"] for job in cause["jobs"]} == {
        "CI / test",
        "CI / docs",
    }


def test_timeouts_are_failures_though_they_conclude_cancelled(tmp_path):
    history = History()
    history.step(GREEN)
    history.step({"test": timed_out()}, times=2)
    report = replay_history(history, tmp_path)
    assert [(i["category"], i["jobs"]) for i in report["incidents"]] == [("timeout", ["CI / test"])]


def test_a_force_push_withdraws_what_only_the_dropped_commits_showed(tmp_path):
    history = History()
    good = history.step(GREEN)
    history.step(RED, times=2)
    history.push(reset_to=good)
    report = replay_history(history, tmp_path)
    assert (report["streaks"], [incident["ending"] for incident in report["incidents"]]) == (
        [],
        ["withdrawn"],
    )


def test_dropping_the_fix_brings_the_streak_back(tmp_path):
    history = History()
    good = history.step(GREEN)
    bad = history.step(RED)
    still_bad = history.step(RED)
    history.step(GREEN)
    history.push(reset_to=still_bad)
    assert streaks(history, tmp_path) == [("CI / test", good, bad, 2)]


def test_a_streak_keeps_a_first_bad_commit_older_than_the_window(tmp_path):
    history = History()
    good = history.step(GREEN)
    bad = history.step(RED)
    history.step(RED, times=29, minutes=15)
    with pipeline(
        history, tmp_path, config=DEFAULT_CONFIG + "\n[thresholds]\nwindow_commits = 5", reconcile=False
    ) as run:
        report = run.run().report()
    [streak], [incident] = report["streaks"], report["incidents"]
    assert (streak["last_good_sha"], streak["first_bad_sha"], streak["failures"]) == (good, bad, 30)
    assert (incident["last_good_sha"], incident["first_bad_sha"]) == (good, bad)


def test_only_configured_repositories_branches_and_jobs_are_followed(tmp_path):
    history = History()
    history.step({**RED, "canary": failed(ROUNDING)}, times=2)
    history.switch("release/1")
    history.step({**RED, "canary": failed(ROUNDING)}, times=2)
    config = '[[repositories]]\nname = "acme/*"\nbranches = ["release/*"]\nignore_jobs = ["canary"]'
    report = replay_history(history, tmp_path, config=config)
    assert [(streak["branch"], streak["job"]) for streak in report["streaks"]] == [("release/1", "CI / test")]
    assert replay_history(history, tmp_path, config='[[repositories]]\nname = "other/*"')["runs"] == []


def test_a_green_job_costs_no_call_of_its_own(tmp_path):
    def calls(jobs):
        history = History()
        history.step({f"job {n}": Result() for n in range(jobs)}, times=3)
        with pipeline(history, tmp_path / str(jobs), reconcile=False) as run:
            return run.run().github.requests

    assert calls(1) == calls(12)


def eventful_history(seed):
    """Breaks, flakes, re-runs, shards, a rename, a removal and a force push, chosen by the seed."""
    history, rng = History(seed), Random(seed)
    causes = [ROUNDING, failures.compile_error("codec", "pack_frame"), failures.DISK_FULL]
    broken, shas = {}, []
    rename_at, force_at = rng.randint(3, 9), rng.randint(3, 12)
    for number in range(10):
        shas.append(history.push(forced_onto=shas[-2] if number == force_at else None))
        names = {"unit": "unit", "one": "e2e (1/2)", "two": "e2e (2/2)"}
        names |= (
            {"os": "test (ubuntu-22.04)", "old": "legacy"}
            if number < rename_at
            else {"os": "test (ubuntu-24.04)"}
        )
        for job in names:
            if rng.random() < 0.3:
                broken[job] = rng.choice([None, *causes])
        results = {name: failed(broken[job]) if broken.get(job) else Result() for job, name in names.items()}
        if rng.random() < 0.2:
            results["unit"] = cancelled()
        attempt = history.run(CI, results)
        history.wait(20)
        if broken.get("one") and rng.random() < 0.3:
            history.rerun(attempt, {"e2e (1/2)": Result()})
            history.wait(20)
    return history


def standing(report):
    fields = ("line", "category", "first_bad_sha", "last_good_sha", "jobs", "ending", "suspects")
    incidents = [
        [str(i[field]) for field in fields] for i in report["incidents"] if i["ending"] != "withdrawn"
    ]
    return [
        (s["job"], s["first_bad_sha"], s["last_good_sha"], s["failures"]) for s in report["streaks"]
    ], sorted(incidents)


@pytest.mark.parametrize("seed", range(1, 7))
def test_shuffled_and_repeated_deliveries_leave_the_same_streaks_and_incidents(tmp_path, seed):
    history, rng = eventful_history(seed), Random(seed)
    # No writes to GitHub: when whyred files a quarantine is an event of its own, and ends incidents.
    options = {"config": '[[repositories]]\nname = "*"\n[slack]\nchannel = "#ci"', "reconcile": False}
    in_order = standing(replay_history(history, tmp_path / "in-order", **options))
    assert in_order[1]
    deliveries = history.deliveries + rng.sample(history.deliveries, len(history.deliveries) // 4)
    rng.shuffle(deliveries)
    history.deliveries = []
    for delivery in deliveries:
        history.wait(rng.choice([0, 0.2, 1]))
        history.deliveries.append(delivery | {"at": f"{history.now:%Y-%m-%dT%H:%M:%SZ}"})
    assert standing(replay_history(history, tmp_path / "shuffled", **options)) == in_order
