import pytest

from tests.support import failures
from tests.support.history import CI, History, Result, failed
from tests.support.pipeline import pipeline, replay_history
from whyred.store.partitions import padded

ROUNDING = failures.pytest_assertion("ledger", "test_rounding")
DRAIN = failures.go_test("queue", "TestDrain")


def verdicts(report, attempt):
    wanted = (attempt["workflow_run"]["id"], attempt["workflow_run"]["run_attempt"])
    [run] = [run for run in report["runs"] if (run["run_id"], run["attempt"]) == wanted]
    return sorted(cause["verdict"] for cause in run["causes"])


def test_a_verdict_is_revised_when_the_bases_result_arrives(tmp_path):
    history = History()
    history.step({"test": Result()})
    history.step({"test": failed(ROUNDING, minutes=90)}, minutes=1)
    attempt = history.run(
        CI, {"test": failed(ROUNDING)}, pull=history.pull_request(7, fork="stranger/widgets")
    )
    with pipeline(history, tmp_path) as run:
        run.run_for(minutes=60)
        assert verdicts(run.report(), attempt) == ["new"]
        assert verdicts(run.run().report(), attempt) == ["broken_on_base"]


def test_the_pull_request_that_broke_main_is_not_excused_afterwards(tmp_path):
    history = History()
    history.step({"test": Result()})
    attempt = history.run(CI, {"test": failed(ROUNDING)}, pull=history.pull_request(7))
    history.wait(30)
    history.commit(pull=7)
    history.step({"test": failed(ROUNDING)}, times=2)
    assert verdicts(replay_history(history, tmp_path), attempt) == ["new"]


def test_a_job_that_is_broken_for_every_pull_request_is_not_a_flake(tmp_path):
    history = History()
    history.step({"docs": Result()})
    for number in range(1, 6):
        attempt = history.run(
            CI, {"test": failed(ROUNDING)}, pull=history.pull_request(number, author=f"dev-{number}")
        )
        history.wait(30)
    report = replay_history(history, tmp_path)
    assert (report["flaky"], verdicts(report, attempt)) == ([], ["unknown"])


def test_unrelated_pull_requests_with_passes_between_them_show_a_flake(tmp_path):
    history = History()
    history.step({"go": Result()})
    for number in range(1, 9):
        pull = history.pull_request(number, author=f"dev-{number}")
        attempt = history.run(CI, {"go": Result() if number % 2 else failed(DRAIN)}, pull=pull)
        history.wait(30)
    report = replay_history(history, tmp_path)
    assert (len(report["flaky"]), verdicts(report, attempt)) == (1, ["flaky"])


def test_a_pull_requests_state_follows_its_newest_commit_and_the_merge_queue(tmp_path):
    history = History()
    history.step({"test": Result()})
    history.run(CI, {"test": failed(ROUNDING)}, pull=history.pull_request(7))
    history.wait(30)
    history.run(CI, {"test": Result()}, pull=(pull := history.pull_request(7)))
    history.wait(30)
    queued_at = history.now
    history.merge_queue(CI, {"test": failed(DRAIN)}, pull)
    with pipeline(history, tmp_path) as run:
        run.run_until(queued_at)
        pulls = run.workspace().store.pulls()
        assert (pulls.get(padded(7)).sha, pulls.get(padded(7)).summaries) == (pull["head"]["sha"], ())
        assert run.run().report()["streaks"] == []
        assert [summary.run.event for summary in pulls.get(padded(7)).summaries] == ["merge_group"]


@pytest.mark.parametrize(
    "results",
    [
        {leg: failed(ROUNDING) for leg in ("a", "b", "c")},
        {"a": failed(failures.missing_package("tabulate"))},
    ],
)
def test_what_breaks_from_outside_before_main_runs_again_is_no_flake(tmp_path, results):
    history, attempts = History(), []
    history.step({job: Result() for job in results})
    for number in range(1, 5):
        attempts.append(history.run(CI, results, pull=history.pull_request(number, author=f"dev-{number}")))
        history.wait(30)
    report = replay_history(history, tmp_path)
    assert [verdicts(report, attempt) for attempt in attempts] == [["new"], ["new"], ["unknown"], ["unknown"]]


@pytest.mark.parametrize("minutes", [3, 20])
def test_a_merge_queue_entry_is_not_blamed_for_the_one_before_it(tmp_path, minutes):
    history = History()
    history.step({"test": Result()})
    first = history.merge_queue(CI, {"test": failed(ROUNDING, minutes=minutes)}, history.pull_request(1))
    results = {"test": failed(ROUNDING, DRAIN, minutes=10)}
    second = history.merge_queue(CI, results, history.pull_request(2), behind=first)
    report = replay_history(history, tmp_path)
    assert (verdicts(report, first), verdicts(report, second)) == (["new"], ["broken_on_base", "new"])


@pytest.mark.parametrize(("legs", "verdict"), [(3, "new"), (6, "flaky")])
def test_a_flake_does_not_excuse_failing_in_every_leg(tmp_path, legs, verdict):
    history, green = History(), {f"go (1.{20 + leg})": Result() for leg in range(legs)}
    for _ in range(3):
        history.step(green, times=2)
        history.step(green | {"go (1.20)": failed(DRAIN)})
    history.step(green)
    results = green | {job: failed(DRAIN) for job in list(green)[:3]}
    attempt = history.run(CI, results, pull=history.pull_request(7))
    assert verdicts(replay_history(history, tmp_path), attempt) == [verdict]


def test_a_base_commit_that_failed_long_ago_still_explains_the_failure(tmp_path):
    history = History()
    history.step({"test": failed(ROUNDING)}, minutes=9 * 24 * 60)
    attempt = history.run(CI, {"test": failed(ROUNDING)}, pull=history.pull_request(7))
    assert verdicts(replay_history(history, tmp_path), attempt) == ["broken_on_base"]


@pytest.mark.parametrize(("own", "expected"), [((), []), ((DRAIN,), ["new"])])
def test_a_crowd_of_failures_that_the_base_has_too_leaves_no_doubt(tmp_path, own, expected):
    history, crowd = History(), [failures.go_test(f"part{n}", f"TestCase{n}") for n in range(14)]
    history.step({"go": failed(*crowd)})
    attempt = history.run(CI, {"go": failed(*crowd, *own)}, pull=history.pull_request(7))
    assert verdicts(replay_history(history, tmp_path), attempt) == ["broken_on_base", *expected]
