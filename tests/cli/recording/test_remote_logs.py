import pytest

from tests.support.failures import DISK_FULL
from tests.support.history import CI, History, Result, fail_fast, failed, timed_out
from tests.support.standins import serve_github
from whyred.errors import BadInput, WhyredError
from whyred_cli.remote_logs import failed_job_logs


@pytest.fixture
def served(tmp_path, monkeypatch):
    history = History()
    results = {"build": failed(DISK_FULL), "lost": failed(has_log=False), "slow": timed_out()}
    red = history.run(CI, results | {"casualty": fail_fast("build"), "lint": Result()})
    history.wait(30)
    attempts = {
        "red": red,
        "rerun": history.rerun(red, {"slow": Result()}),
        "green": history.run(CI, {"a": Result()}),
    }
    attempts["broken"] = history.broken_workflow(CI)
    history.wait(30)
    with serve_github(history, tmp_path, calls_per_hour=None) as served:
        monkeypatch.setenv("GITHUB_API_URL", served.server.url)
        monkeypatch.setenv("GITHUB_TOKEN", served.server.token)
        served.attempts = attempts
        runs = f"{served.server.url}/acme/widgets/actions/runs"
        served.address = lambda name: f"{runs}/{attempts[name]['workflow_run']['id']}"
        yield served


def test_a_runs_failed_jobs_come_with_their_step_and_annotations(served):
    build, lost, slow = failed_job_logs(served.address("red") + "/attempts/1")
    assert [log.name for log in (build, lost, slow)] == ["CI / build", "CI / lost", "CI / slow"]
    assert (build.step.name, lost.chunks) == ("Build", None)
    assert b"No space left" in b"".join(build.chunks)
    assert "maximum execution time" in slow.annotations[0].message


def test_a_job_copied_into_a_rerun_gives_the_originals_log(served):
    copy = served.attempts["rerun"]["jobs"]["build"]
    (log,) = failed_job_logs(f"{served.address('rerun')}/job/{copy['id']}#step:4:1")
    assert b"No space left" in b"".join(log.chunks)


@pytest.mark.parametrize(
    ("name", "suffix", "message"),
    [
        ("green", "", "No job of this run has failed"),
        ("broken", "", "started no job"),
        ("red", "/job/1", "has nothing at"),
    ],
)
def test_nothing_to_explain_says_why(served, name, suffix, message):
    with pytest.raises(WhyredError, match=message):
        list(failed_job_logs(served.address(name) + suffix))


def test_a_host_that_was_not_configured_gets_no_token(served, monkeypatch):
    monkeypatch.delenv("GITHUB_API_URL")
    with pytest.raises(BadInput, match="set GH_HOST="):
        failed_job_logs(served.address("red"))
    monkeypatch.setenv("GH_HOST", served.server.url.removeprefix("http://"))  # which means HTTPS
    with pytest.raises(BadInput, match="not sent your token"):
        failed_job_logs(served.address("red"))
    assert not served.server.requests
    monkeypatch.setenv("GH_HOST", served.server.url)
    assert len(list(failed_job_logs(served.address("red")))) == 2


def test_ghs_login_serves_when_no_token_is_set(served, tmp_path, monkeypatch):
    gh = tmp_path / "gh"
    gh.write_text(f'#!/bin/sh\n[ "$1 $2" = "auth token" ] && echo {served.server.token}\n')
    gh.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("GITHUB_TOKEN")
    assert next(failed_job_logs(served.address("red"))).name == "CI / build"


def test_an_address_of_something_else_is_refused(served):
    with pytest.raises(BadInput, match="not the address of a job or run"):
        failed_job_logs(f"{served.server.url}/acme/widgets/pull/1")
