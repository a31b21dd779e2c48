"""One route of GitHub's fails for ever, while the others work."""

from dataclasses import replace
from datetime import timedelta

import pytest

from tests.support.failures import compile_error, pytest_assertion
from tests.support.history import CI, START, History, Result, cancelled, failed, timed_out
from tests.support.history_jobs import EXIT_1, SUPERSEDED
from tests.support.pipeline import channel_posts, replay_history
from whyred.blame.workflows import parse_workflow
from whyred.clock import timestamp
from whyred.errors import TryLater
from whyred.ingest.patience import insist
from whyred.ingest.time_limits import may_fail_fast_together
from whyred.ports.refusals import RateLimited, Refused

ROUNDING = pytest_assertion("ledger", "test_rounding")
LATE = {"until": START, "now": START + timedelta(seconds=1)}


def raising(error):
    def call():
        raise error

    return call


def test_a_call_is_given_up_only_when_it_is_late_and_the_service_answers_others():
    down = raising(TryLater("502"))
    with pytest.raises(Refused, match="502"):
        insist(down, probe=dict, **LATE)
    with pytest.raises(TryLater):
        insist(down, probe=down, **LATE)
    with pytest.raises(TryLater):
        insist(down, probe=dict, until=START + timedelta(minutes=1), now=START)
    with pytest.raises(RateLimited):
        insist(raising(RateLimited("limit", seconds=9)), probe=dict, **LATE)


@pytest.mark.parametrize(
    "route", [r"/jobs(\?|$)", "/annotations", r"/workflows/\d+$", r"/commits/\w+", "/contents/"]
)
def test_a_break_and_its_fix_are_announced_whichever_detail_cannot_be_had(tmp_path, route):
    history = History()
    history.keep_failing(rf"^GET \S+{route}", 502)
    history.step({"test": Result()})
    history.step({"test": failed(ROUNDING)}, times=2)
    history.step({"test": Result()})
    report = replay_history(history, tmp_path)
    assert [("rounding" in each["line"], each["ending"]) for each in report["incidents"]] == [(True, "fixed")]
    assert len(channel_posts(report)) == 1


def test_annotations_serve_when_the_log_always_fails(tmp_path):
    history, notes = (
        History(),
        [("failure", EXIT_1), ("failure", "src/a.c:3:1: error: unknown type name 'frame'")],
    )
    history.keep_failing(r"^GET \S+/logs", 500)
    history.step({"test": Result()})
    history.step({"test": failed(ROUNDING, annotations=notes)}, times=2)
    assert [
        "unknown type name" in each["line"] for each in replay_history(history, tmp_path)["incidents"]
    ] == [True]


@pytest.fixture
def blind():
    """A history read with a token that may not read annotations."""
    history = History()
    history.keep_failing(r"^GET \S+/annotations", 403)
    history.step({"test": Result(minutes=6), "build": Result()}, times=2)
    return history


def categories(history, tmp_path):
    return [each["category"] for each in replay_history(history, tmp_path, reconcile=False)["incidents"]]


def test_a_job_that_keeps_stopping_at_one_length_has_timed_out(blind, tmp_path):
    blind.step({"test": timed_out(minutes=15)}, times=3, minutes=40)
    assert categories(blind, tmp_path) == ["timeout"]


def test_the_workflows_own_limit_tells_the_first_time(blind, tmp_path):
    blind.file(CI.path, "jobs:\r\n  test:\r\n    timeout-minutes: 15\r\n")
    blind.step({"test": timed_out(minutes=15)}, minutes=90)
    assert categories(blind, tmp_path) == ["timeout"]


def test_runs_that_cancel_each_other_at_a_steady_pace_have_not_timed_out(blind, tmp_path):
    blind.step({"test": cancelled(SUPERSEDED, minutes=15)}, times=4, minutes=15)
    blind.step({"test": Result(minutes=6)})
    assert categories(blind, tmp_path) == []


@pytest.mark.parametrize(
    ("concurrency", "pace", "failures"),
    [("", 14, 12), ("concurrency: one", 1.7, 12), ("concurrency: one", 14, 0)],
)
def test_a_newer_run_explains_a_cancellation_only_if_it_could_have_made_it(
    blind, tmp_path, concurrency, pace, failures
):
    blind.file(CI.path, f"on: push\n{concurrency}\njobs:\n  test:\n    timeout-minutes: 15\n")
    blind.step({"test": timed_out(minutes=15)}, times=12, minutes=pace)
    report = replay_history(blind, tmp_path, reconcile=False)
    assert sum(each["failures"] for each in report["streaks"]) == failures


@pytest.mark.parametrize(("sibling", "found"), [("test (b)", ["build"]), ("lint (a)", ["build", "timeout"])])
def test_only_a_failed_leg_of_its_own_matrix_explains_a_cancellation(blind, tmp_path, sibling, found):
    broken = failed(compile_error("rank", "score_of"), minutes=14.2)
    blind.step({"test (a)": timed_out(minutes=15), sibling: broken}, times=3, minutes=40)
    assert sorted(categories(blind, tmp_path)) == found


def test_the_limit_of_a_reusable_workflow_tells_the_first_time(blind, tmp_path):
    calling = "on: {}\njobs:\n  {}:\n    uses: ./.github/workflows/{}.yml\n"
    blind.file(CI.path, calling.format("push", "checks", "outer"))
    blind.file(".github/workflows/outer.yml", calling.format("workflow_call", "all", "inner"))
    blind.file(".github/workflows/inner.yml", "on: workflow_call\njobs:\n  unit:\n    timeout-minutes: 15\n")
    blind.step({"checks / all / unit": timed_out(minutes=15)}, minutes=90)
    assert categories(blind, tmp_path) == ["timeout"]


def never_started(minutes):
    return cancelled(minutes=minutes, steps=(), has_log=False)


@pytest.mark.parametrize(("minutes", "found"), [(15, ["infra"]), (24 * 60, ["infra"]), (9, []), (40, [])])
def test_a_job_that_waits_as_long_as_github_lets_it_got_no_runner(blind, tmp_path, minutes, found):
    blind.step({"test": never_started(minutes)}, times=3, minutes=60)
    assert categories(blind, tmp_path) == found


def test_waiting_runs_that_replace_each_other_did_not_lack_a_runner(blind, tmp_path):
    blind.step({"test": never_started(15)}, times=4, minutes=15)
    blind.step({"test": Result(minutes=6)})
    assert categories(blind, tmp_path) == []


def test_a_late_job_that_replaces_its_waiting_predecessor_did_not_lack_a_runner(blind, tmp_path):
    for deploy in (*[never_started(15)] * 4, Result()):
        blind.push()
        job = blind.run(CI, {"deploy": replace(deploy, waits=10)})["jobs"]["deploy"]
        job["created_at"] = timestamp(blind.now + timedelta(minutes=10))  # it needs an earlier job
        blind.wait(15)
    assert categories(blind, tmp_path) == []


def test_waiting_legs_that_fail_fast_cancels_did_not_lack_a_runner(blind, tmp_path):
    broken = failed(compile_error("rank", "score_of"), minutes=14.2)
    blind.step({"test (a)": never_started(15), "test (b)": broken}, times=3, minutes=40)
    assert categories(blind, tmp_path) == ["build"]


def test_forbidden_annotations_are_warned_of_once(tmp_path, caplog):
    history = History(repository="acme/warned")
    history.keep_failing(r"^GET \S+/annotations", 403)
    history.step({"test": failed(ROUNDING)}, times=2)
    replay_history(history, tmp_path)
    assert ["only inferred" in line for line in caplog.messages if "annotations" in line] == [True]


MATRICES = b"""
on: push
jobs:
  lint: {}
  test: {strategy: {matrix: {os: [a, b]}}}
  patient: {strategy: {fail-fast: false, matrix: {os: [a, b]}}}
  systems: {name: "${{ matrix.os }}", strategy: {matrix: {os: [linux, windows]}}}
  call: {uses: ./.github/workflows/called.yml}
  each: {uses: ./.github/workflows/called.yml, strategy: {matrix: {os: [a, b]}}}
"""
CALLED = b"{on: workflow_call, jobs: {unit: {strategy: {matrix: {n: [1, 2]}}}, docs: {}}}"


@pytest.mark.parametrize(
    ("job", "other", "files", "together"),
    [
        ("test (a)", "test (b)", [MATRICES], True),
        ("test (a)", "lint", [MATRICES], False),
        ("patient (a)", "patient (b)", [MATRICES], False),
        ("linux", "windows", [MATRICES], True),
        ("linux", "lint", [MATRICES], False),
        ("call / unit (1)", "call / unit (2)", [MATRICES, CALLED], True),
        ("call / unit (1)", "call / docs", [MATRICES, CALLED], False),
        ("each (a) / unit (1)", "each (b) / docs", [MATRICES, CALLED], True),
        ("call / unit (1)", "call / unit (2)", [MATRICES], True),
        ("Test on linux", "Test on windows", [], True),
        ("test (linux)", "lint (linux)", [], False),
    ],
)
def test_the_workflow_or_else_the_names_say_which_jobs_fail_fast_together(job, other, files, together):
    assert may_fail_fast_together(job, other, [parse_workflow(file) for file in files]) is together
