"""Large breaks, and calls to GitHub that never succeed."""

from datetime import datetime, timedelta
from itertools import product

import pytest

from tests.support import failures
from tests.support.history import CI, History, Result, failed, skipped
from tests.support.pipeline import DEFAULT_CONFIG, bare_workspace, channel_posts, pipeline, replay_history
from tests.support.timelines import at, derive, results
from whyred.incidents.commit_order import guessed_order
from whyred.incidents.renames import find_renames
from whyred.incidents.service import marks
from whyred.messages.work import SettleDue
from whyred.model.family import FamilyState
from whyred.model.repository import Commit, WaitingCommit
from whyred.model.run import ListedJob, Scope
from whyred.pipeline.settling import settle

ROUNDING = failures.pytest_assertion("ledger", "test_rounding")
COMPARE, COMMITS, JOBS = r"^GET \S+/compare/", r"^GET \S+/commits\?", r"^GET \S+/jobs(\?|$)"
ALL_OF_GIT = r"^GET \S+/(commits|compare|branches|git)\b"


def test_failures_that_arrive_out_of_order_are_all_counted():
    every = results("." + "a" * 40)
    arrivals = [each for start in range(0, 41, 3) for each in reversed(every[start : start + 3])]
    state = FamilyState()
    for count in range(1, len(arrivals) + 1):
        state = derive(sorted(arrivals[:count], key=lambda each: each.seq)[-10:], state)
    assert (state.spans[0].count, state.streaks[0].failures) == (40, 40)


def test_a_failure_that_is_later_than_the_whole_window_is_counted_and_moves_the_first_bad_commit(tmp_path):
    history = History()
    history.step({"test": Result(minutes=1)})
    shas = [
        history.step({"test": failed(ROUNDING, minutes=60 if n < 2 else 1)}, minutes=1) for n in range(30)
    ]
    config = DEFAULT_CONFIG + "[thresholds]\nwindow_commits = 20\n"
    report = replay_history(history, tmp_path, config=config, reconcile=False)
    assert [(each["first_bad_sha"], each["failures"]) for each in report["streaks"]] == [(shas[0], 30)]
    assert [each["first_bad_sha"] for each in report["incidents"]] == shas[:1]
    assert "failures in 27 min" in str(report["slack"][-1])


def test_a_pass_that_is_later_than_the_whole_window_cuts_the_streak(tmp_path):
    history, red = History(), failed(ROUNDING, minutes=1)
    history.step({"test": Result(minutes=1)})
    shas = [history.step({"test": Result(minutes=60) if n == 3 else red}, minutes=1) for n in range(30)]
    config = DEFAULT_CONFIG + "[thresholds]\nwindow_commits = 20\n"
    report = replay_history(history, tmp_path, config=config, reconcile=False)
    assert [(each["first_bad_sha"], each["failures"]) for each in report["streaks"]] == [(shas[4], 26)]


@pytest.mark.parametrize(("is_lost", "blame"), [(False, "suspect"), (True, None)])
def test_nobody_is_accused_for_being_alone_in_a_range_that_may_lack_commits(tmp_path, is_lost, blame):
    history = History()
    history.keep_failing(f"{COMPARE}|{COMMITS}", 500)
    history.step({"test": Result()})
    history.commit("Explain rounding", {"docs/ledger.md": failures.patch("a", "b")})
    history.push(lost=is_lost)
    history.commit("Tune", {"conf/site.py": failures.patch("a", "b")})
    history.step({"test": failed(ROUNDING)}, times=2)
    report = replay_history(history, tmp_path, reconcile=False)
    assert [each["blame"] for each in report["incidents"]] == [blame]


def test_a_renamed_matrix_takes_a_few_comparisons_for_each_job():
    legs = [f"3.{minor}, suite-{suite})" for minor, suite in product(range(9, 13), range(50, 100))]
    before, after = ([ListedJob(name=f"test ({image}, {leg}") for leg in legs] for image in ("u-22", "u-24"))
    compared = []
    renames = find_renames(before, after, lambda *pair: bool(compared.append(pair)))
    assert renames == {old.name: new.name for old, new in zip(before, after, strict=True)}
    assert len(compared) <= 8 * len(legs)


def test_work_that_is_cut_off_after_every_batch_goes_on_to_the_same_end(tmp_path, monkeypatch):
    monkeypatch.setattr(marks, "_TIME_FOR_A_STEP", timedelta(0))
    history, jobs = History(), [f"suite {letter}{other}" for letter, other in product("abc", "abcdefgh")]
    history.step(dict.fromkeys(jobs, Result(minutes=1)))
    broken = {job: failed(failures.pytest_assertion(job[-2:], f"test_{job[-2:]}"), minutes=1) for job in jobs}
    history.step(broken)
    fix = history.step(dict.fromkeys(jobs, Result(minutes=1)))
    report = replay_history(history, tmp_path, reconcile=False)
    assert [(len(each["jobs"]), each["fixed_sha"]) for each in report["incidents"]] == [(24, fix)]
    assert len(channel_posts(report)) == 1


@pytest.mark.parametrize(("seconds", "left"), [(-1, 1), (0, 0)])
def test_a_message_whose_own_work_is_done_leaves_newer_work_to_its_message(tmp_path, seconds, left):
    with bare_workspace(tmp_path) as run:
        workspace, scope = run.workspace(), Scope(kind="branch", name="main")
        stored = marks.Marks(scope, workspace.store, workspace.outbox)
        stored.add("run", 7)
        settle(scope, workspace, review=False, marked_at=workspace.now() + timedelta(seconds=seconds))
        stored.load()
        assert len(stored.of("run")) == left


@pytest.mark.parametrize(("routine", "reads"), [(True, 0), (False, 1)])
def test_a_routine_review_reads_no_cause_that_time_cannot_have_changed(tmp_path, monkeypatch, routine, reads):
    history = History()
    history.step({"test": failed(ROUNDING)}, times=2)
    with pipeline(history, tmp_path, reconcile=False) as run:
        outbox, table, read = run.run().workspace().outbox, run.services.table, []
        query, scope = table.query, Scope(kind="branch", name="main")
        monkeypatch.setattr(table, "query", lambda pk, **options: read.append(pk) or query(pk, **options))
        outbox.to_track(SettleDue(**outbox.envelope, scope=scope, review=True, routine=routine), scope)
        run.run_for(minutes=1)
    assert sum(pk.startswith("spans#") for pk in read) == reads


@pytest.mark.parametrize(
    "failing",
    [
        {COMPARE: 500},
        {COMPARE: 422},
        {COMPARE: 500, COMMITS: 502},
        {COMMITS: 403},
        {COMMITS: 404},
        {ALL_OF_GIT: 404},
    ],
    ids=str,
)
def test_a_break_after_a_lost_push_is_announced_although_commits_cannot_be_read(tmp_path, failing):
    history = History()
    for route, status in failing.items():
        history.keep_failing(route, status)
    history.step({"test": Result()})
    history.push(lost=True)
    good = history.step({"test": Result()})
    bad = history.step({"test": failed(ROUNDING)})
    history.step({"test": failed(ROUNDING)})
    report = replay_history(history, tmp_path, reconcile=False)
    assert [(each["last_good_sha"], each["first_bad_sha"]) for each in report["incidents"]] == [(good, bad)]


@pytest.mark.parametrize(
    ("is_pushed", "not_found", "posts"),
    [
        pytest.param(True, COMMITS, 1, id="no branch can be listed"),
        pytest.param(True, COMMITS + ".*release", 1, id="this branch cannot be listed"),
        pytest.param(True, ALL_OF_GIT, 1, id="nothing is found"),
        pytest.param(True, ALL_OF_GIT + ".*release", 0, id="deleted"),
        pytest.param(True, COMMITS + "|/branches/release", 0, id="deleted, and no branch can be listed"),
        pytest.param(False, ALL_OF_GIT + ".*release", 0, id="a tag"),
        pytest.param(False, ALL_OF_GIT, 0, id="a tag, and nothing is found"),
    ],
)
def test_a_404_silences_only_a_branch_that_is_not_there(tmp_path, is_pushed, not_found, posts):
    history = History()
    history.keep_failing(not_found, 404)
    history.step({"test": Result()})
    if is_pushed:
        history.switch("release-1")
    history.branch = "release-1"
    history.run(CI, {"test": failed(failures.compile_error("codec", "pack_frame"))})
    config = DEFAULT_CONFIG.replace('name = "*"', 'name = "*"\nbranches = ["main", "release-*"]')
    assert len(channel_posts(replay_history(history, tmp_path, config=config))) == posts


def test_a_failing_call_is_not_repeated_for_each_job_that_waits(tmp_path, caplog):
    history = History()
    history.keep_failing(COMMITS, 403)
    history.step({f"suite {letter}": failed(ROUNDING, minutes=1) for letter in "abcdefghijkl"})
    with pipeline(history, tmp_path, reconcile=False) as run:
        assert [len(each["jobs"]) for each in run.run().report()["incidents"]] == [12]
    assert 0 < caplog.messages.count("cannot list commits") <= 15


def test_without_github_commits_are_ordered_by_their_pushes():
    def waiting(sha, hour, before=None):
        commits = (Commit(sha=sha),) if before else ()
        return WaitingCommit(sha=sha, at=at(hour), waiting_since=at(9), before=before, commits=commits)

    overtaken, rerun = [waiting("d", 5, before="c"), waiting("c", 6, before="lost")], waiting("ancient", 1)
    line = guessed_order([waiting("e", 7), *overtaken, rerun], {"head"}, head_pushed_at=at(3))
    assert [commit.sha for commit in line] == ["lost", "c", "d", "e"]


@pytest.mark.parametrize(("jobs", "minutes"), [(20, 14), (3, 34)])
def test_jobs_that_fail_in_one_step_without_logs_are_one_incident(tmp_path, jobs, minutes):
    history = History()
    history.push()
    names = [f"package {letter}x" for letter in "abcdefghijklmnopqrst"[:jobs]]
    history.run(CI, dict.fromkeys(names, failed(ROUNDING, has_log=False, minutes=1)))
    report = replay_history(history, tmp_path, reconcile=False)
    assert ([len(each["jobs"]) for each in report["incidents"]], len(channel_posts(report))) == ([jobs], 1)
    assert datetime.fromisoformat(report["slack"][0]["at"]) - history.now < timedelta(minutes=minutes)


def test_jobs_that_fail_in_different_steps_without_logs_are_two_incidents(tmp_path):
    history, causes = History(), {"test": ROUNDING, "build": failures.compile_error("codec", "pack_frame")}
    history.step({job: failed(cause, has_log=False) for job, cause in causes.items()}, times=2)
    assert len(replay_history(history, tmp_path, reconcile=False)["incidents"]) == 2


def test_a_job_list_that_always_fails_holds_up_no_fix(tmp_path):
    history = History()
    history.keep_failing(JOBS, 502)
    history.step({"test": failed(ROUNDING), "lint": Result()}, times=2)
    history.step({"test": skipped(), "lint": Result()})
    fix = history.step({"test": Result(), "lint": Result()})
    assert [i["fixed_sha"] for i in replay_history(history, tmp_path, reconcile=False)["incidents"]] == [fix]


def test_a_green_log_that_never_comes_delays_the_fix_by_minutes_only(tmp_path):
    history = History()
    history.step({"test": failed(ROUNDING)}, times=2)
    history.step({"test": Result(minutes=5)}, minutes=10)
    green = [row["payload"]["workflow_job"] for row in history.deliveries if "workflow_job" in row["payload"]]
    history.keep_failing(rf"^GET \S+/jobs/{max(job['id'] for job in green)}/logs", 500)
    with pipeline(history, tmp_path, reconcile=False) as run:
        run.run_until(history.now)
        assert [each["ending"] for each in run.report()["incidents"]] == ["fixed"]
