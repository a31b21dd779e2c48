import pytest

from tests.support.failures import DISK_FULL
from tests.support.flaky import after_each_fault, cause_for, flaky_issues, store_flake, writes
from tests.support.history import CI, START, History, Result, failed
from tests.support.pipeline import bare_workspace, replay_history
from whyred.alerts.service.forge_posts import ShownComment
from whyred.model.result import Cause, JobRef
from whyred.model.run import PullState, Run, RunCause, RunSummary, Verdict
from whyred.store.partitions import padded
from whyred.verdicts.service.pull_comments import show_pull

RUN = Run(id=5, number=1, workflow_id=1, workflow="CI", event="pull_request", sha="b" * 40, created_at=START)
HISTORY = History()
HISTORY.push()
HISTORY.run(CI, {}, pull=HISTORY.pull_request(9))


@pytest.fixture
def run(tmp_path):
    with bare_workspace(tmp_path, HISTORY) as run:
        yield run


def failure(verdict, cause=None, job="CI / test", **fields):
    jobs = (JobRef(job=job, job_id=6, run_id=5),)
    cause = cause or cause_for(f"t.py::test_{verdict}")
    return RunCause(cause=cause, jobs=jobs, verdict=verdict, evidence=f"because it is {verdict}", **fields)


def judge(run, *causes, running=()):
    summaries = (RunSummary(run=RUN, attempt=1, causes=causes),) if causes else ()
    state = PullState(number=9, sha=RUN.sha, summaries=summaries, running=running, updated_at=run.clock.now)
    run.workspace().store.pulls().put(padded(9), state)


def show(workspace):
    show_pull(9, workspace.repository, workspace.config, workspace.store, workspace.ci, workspace.forge)


def comment_on(run, *causes, **fields):
    judge(run, *causes, **fields)
    show(run.workspace())
    (comment,) = run.github.comments(9)
    return comment["body"]


def test_one_comment_follows_the_pull_request_from_red_to_green(run):
    assert "No failure points to this pull request" in comment_on(run, failure(Verdict.FLAKY))
    comment_on(run, failure(Verdict.FLAKY))
    assert "Still running on" in comment_on(run, running=("CI",))
    assert "Nothing fails on" in comment_on(run)
    assert writes(run) == ["POST comments", "PATCH comments", "PATCH comments"]


def test_what_is_new_comes_first_with_its_evidence(run):
    body = comment_on(run, *map(failure, reversed(Verdict)))
    assert body.startswith("### 1 failure is new in this pull request")
    order = ["new", "unknown", "broken_on_base", "flaky", "infra"]
    assert sorted(order, key=lambda verdict: body.index(f"Why: because it is {verdict}.")) == order
    assert "/actions/runs/5/job/6" in body


def test_one_cause_in_two_workflows_is_one_failure(run):
    body = comment_on(run, failure(Verdict.NEW, job="Linux / test"), failure(Verdict.NEW, job="macOS / test"))
    assert body.startswith("### 1 failure is new in this pull request")
    assert ("Linux / test" in body, "macOS / test" in body) == (True, True)


def test_an_unknown_failure_clears_nobody(run):
    body = comment_on(run, failure(Verdict.FLAKY), failure(Verdict.UNKNOWN, Cause(), step="Build docs"))
    assert "may come from this pull request" in body
    assert "The step `Build docs` failed" in body


def test_a_failure_that_the_change_cannot_have_caused_is_not_laid_at_its_door(run):
    assert "No failure points to this pull request" in comment_on(run, failure(Verdict.UNKNOWN, not_own=True))


def test_a_flake_that_failed_the_job_is_not_called_quarantined(run):
    flake = store_flake(run.workspace())
    flaky_issues(run.workspace()).show_flake(flake.key)
    body = comment_on(run, failure(Verdict.FLAKY, flake.cause))
    assert "Quarantined" not in body
    assert f"Tracked in #{run.github.issues()[0]['number']}." in body
    assert "whyred gate" in body


def test_a_flood_of_known_failures_fits_and_hides_no_new_one(run):
    flood = [
        failure(verdict, cause_for(f"t.py::test_{n}", "x" * 900))
        for n in range(60)
        for verdict in list(Verdict)[1:]
    ]
    body = comment_on(run, *flood, failure(Verdict.NEW))
    assert "t.py::test_new" in body
    assert "and 45 more" in body


def test_a_strangers_text_mentions_nobody(run):
    body = comment_on(run, failure(Verdict.NEW, cause_for("t", "` @admin <b>"), job="@acme/all [x](y) <img>"))
    assert "`` ` @admin <b> ``" in body
    assert "@acme" not in body
    assert "\\<img\\>" in body


def test_a_pull_request_that_shows_no_failure_gets_no_comment(run):
    judge(run, running=("CI",))
    show(run.workspace())
    assert writes(run) == []


def test_nothing_is_written_with_the_switch_off(tmp_path):
    with bare_workspace(tmp_path, HISTORY, config='[[repositories]]\nname = "*"') as run:
        judge(run, failure(Verdict.NEW))
        show(run.workspace())
        assert writes(run) == []


def test_a_deleted_comment_comes_back_only_with_a_failure(run):
    run.workspace().store.collection(ShownComment, "pull-comments").put(
        padded(9), ShownComment(id=404, digest="x")
    )
    judge(run)
    show(run.workspace())
    assert writes(run) == []
    assert "is new" in comment_on(run, failure(Verdict.NEW))


@pytest.mark.parametrize("earlier", [[], [Verdict.FLAKY]], ids=["posting", "editing"])
def test_a_write_survives_any_interruption(tmp_path, earlier):
    def prepare(run):
        for verdict in earlier:
            comment_on(run, failure(verdict))
        judge(run, failure(Verdict.NEW))
        return show

    for run in after_each_fault(tmp_path, prepare, HISTORY):
        assert writes(run) == ["POST comments"] + ["PATCH comments"] * len(earlier)
        assert "is new" in run.github.comments(9)[0]["body"]


def test_nobody_is_cleared_while_a_failed_jobs_result_is_still_to_come(tmp_path):
    history = History()
    history.step({"build": Result(), "docs": Result()})
    # A missing log is waited for, so this job's result comes after the run's.
    jobs = {"build": failed(DISK_FULL, minutes=5), "docs": failed(has_log=False, minutes=6)}
    history.run(CI, jobs, pull=history.pull_request(9))
    report = replay_history(history, tmp_path)
    headings = [write["body"]["body"].partition("\n")[0] for write in report["github"]]
    assert headings == [
        "### No failure so far points to this pull request",
        "### 1 failure could not be explained, and may come from this pull request",
    ]
